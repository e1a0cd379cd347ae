import av
import numpy as np
import pandas as pd
import pytest
import soundfile

from devices.speech.voice import synthesise
from ui.cli import main

HEADER = b"word,timestamp_start_word,timestamp_end_word\r\n"


def test_stereo_and_empty_files_become_reflacx_tables(tmp_path):
    speech = np.pad(synthesise("No pleural effusion period.", 44_100), (44_100, 0))
    soundfile.write(tmp_path / "case 1.wav", np.stack([0 * speech, speech], axis=1), 44_100)
    soundfile.write(tmp_path / "empty.wav", speech[:0], 8_000)
    files = map(str, tmp_path.glob("*.wav"))
    assert main(["transcribe", *files, "--out", str(tmp_path / "out")]) == 0
    assert (tmp_path / "out" / "empty.csv").read_bytes() == HEADER
    table = (tmp_path / "out" / "case 1.csv").read_bytes()
    rows = [line.split(",") for line in table.removeprefix(HEADER).decode().splitlines()]
    assert [row[0] for row in rows] == ["no", "pleural", "effusion", "."]
    assert float(rows[0][1]) == pytest.approx(1, abs=0.06)


def words_in(table):
    return " ".join(word for word in pd.read_csv(table)["word"] if word not in ".,")


def test_both_awkward_sound_files_come_out_right(shared, tmp_path):
    files = map(str, (shared / "data/awkward_files").glob("*.flac"))
    assert main(["transcribe", *files, "--out", str(tmp_path)]) == 0
    assert words_in(tmp_path / "dictation-drops-sentence.csv") == (
        "there is a left pleural effusion there is a right pleural effusion"
    )
    assert words_in(tmp_path / "stereo-inverted.csv") == (
        "there is a small left pleural effusion no pneumothorax is seen"
    )


def test_a_phones_m4a_is_read_and_confidences_are_kept_beside_the_table(tmp_path):
    speech = np.pad(synthesise("The liver is normal.", 48_000), 48_000)
    with av.open(tmp_path / "memo.m4a", "w") as file:
        stream = file.add_stream("aac", 48_000, layout="mono")
        frame = av.AudioFrame.from_ndarray(speech[None], "s16", "mono")
        frame.sample_rate = 48_000
        file.mux([*stream.encode(frame), *stream.encode(None)])
    assert main(["transcribe", str(tmp_path / "memo.m4a"), "--out", str(tmp_path / "out")]) == 0
    details = pd.read_csv(tmp_path / "out/details/memo.csv")
    assert words_in(tmp_path / "out/memo.csv") == "the liver is normal"
    assert details["confidence"][:4].between(0.5, 1).all()
    assert details["timestamp_start_word"][0] == pytest.approx(1, abs=0.06)


def test_bad_files_are_all_named_and_cost_no_other_words(tmp_path, capsys):
    speech = np.pad(synthesise("The liver is normal.", 16_000), (0, 80_000))
    for name in ("cut.wav", "whole.wav"):
        soundfile.write(tmp_path / name, np.stack([speech, speech], axis=1), 16_000)
    (tmp_path / "cut.wav").write_bytes((tmp_path / "cut.wav").read_bytes()[: 44 + 4096 * 64 + 2])
    (tmp_path / "notes.m4a").write_text("not sound")
    files = [str(tmp_path / name) for name in ("notes.m4a", "cut.wav", "gone.wav", "whole.wav")]
    assert main(["transcribe", *files, "--out", str(tmp_path / "out")]) == 1
    told = capsys.readouterr().err
    assert all(text in told for text in ("notes.m4a: ", "gone.wav: ", "only the first 4 s"))
    tables = [tmp_path / "out" / name for name in ("cut.csv", "whole.csv")]
    assert [*map(words_in, tables)] == ["the liver is normal"] * 2


def test_a_table_of_the_users_own_is_not_replaced(tmp_path, capsys):
    soundfile.write(tmp_path / "worklist.wav", np.zeros(10), 8_000)
    (tmp_path / "worklist.csv").write_text("id,image")
    assert main(["transcribe", str(tmp_path / "worklist.wav"), "--out", str(tmp_path)]) == 1
    assert "worklist.csv" in capsys.readouterr().err
    assert (tmp_path / "worklist.csv").read_text() == "id,image"


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["notes.wav"], "notes.wav: cannot be read as sound"),
        (["missing.wav"], "missing.wav: No such file"),
        (["a.wav", "A.flac"], "would both become"),
    ],
)
def test_a_bad_file_is_named_before_any_work(tmp_path, capsys, names, message):
    (tmp_path / "notes.wav").write_text("not sound")
    soundfile.write(tmp_path / "a.wav", np.zeros(10), 8_000)
    files = [str(tmp_path / name) for name in names]
    assert main(["transcribe", *files, "--out", str(tmp_path / "out")]) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_models_checks_the_recogniser_with_the_voice(capsys):
    assert main(["models"]) == 0
    assert "The left lung is clear" in capsys.readouterr().out
