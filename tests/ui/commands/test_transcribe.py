import numpy as np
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
