"""Turn sound files into timed words, as a live dictation would be.

Writes DIR/<name>.csv in the columns of REFLACX's timestamps_transcription.csv.
"""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from protocols.errors import UserError

if TYPE_CHECKING:
    from devices.speech.engines import Engine
    from protocols.speech import Word

_COLUMNS = ["word", "timestamp_start_word", "timestamp_end_word"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("audio", nargs="+", type=Path, help="WAV, FLAC, OGG or MP3 files")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR")
    parser.add_argument(
        "--study", type=Path, metavar="DIR", help="use this study's vocabulary and rig's engine"
    )
    parser.add_argument("--model", help="a hub name or a folder, in place of the usual model")
    parser.add_argument("--engine", choices=["whisper", "vosk"])


def run(args: argparse.Namespace) -> None:
    import pandas as pd
    from tqdm import tqdm

    from devices.speech.engines import load_engine
    from devices.speech.models import fetch_recogniser
    from protocols.load import load_rig, load_study
    from protocols.speech import SpeechSettings, Vocabulary
    from protocols.tables import write_table

    _check(args.audio)
    settings = load_rig(args.study).speech if args.study else SpeechSettings()
    chosen = {name: value for name in ("engine", "model") if (value := getattr(args, name))}
    settings = settings.model_copy(update=chosen)
    vocabulary = load_study(args.study).vocabulary if args.study else Vocabulary()
    args.out.mkdir(parents=True, exist_ok=True)
    fetch_recogniser(settings)
    engine = load_engine(settings, vocabulary)
    for path in tqdm(args.audio, unit="file", disable=None):
        spoken = [word for word in _words(engine, path) if word.source != "template"]
        rows = [(word.text, word.start_s, word.end_s) for word in spoken]
        table = args.out / f"{path.stem}.csv"
        write_table(pd.DataFrame(rows, columns=_COLUMNS), table, lineterminator="\r\n")
        tqdm.write(f"{table}: {len(rows)} words and marks")


def _check(paths: list[Path]) -> None:
    """Finds a bad file before the model loads, not an hour into the run."""
    import soundfile

    by_stem: dict[str, Path] = {}
    for path in paths:
        if (other := by_stem.setdefault(path.stem.casefold(), path)) != path:
            raise UserError(f"{other} and {path} would both become {path.stem}.csv. Rename one.")
        with path.open("rb") as file:
            try:
                soundfile.info(file)
            except soundfile.LibsndfileError as error:
                raise _unreadable(path, error.error_string) from error


def _words(engine: Engine, path: Path) -> list[Word]:
    import soundfile
    from tqdm import tqdm

    from devices.speech.dictation import Dictation
    from devices.speech.sound import to_pcm

    try:
        with soundfile.SoundFile(path) as file:
            dictation = Dictation(engine, file.samplerate)
            seconds = file.blocks(file.samplerate, dtype="float32", always_2d=True)
            total = file.frames // file.samplerate + 1
            for second in tqdm(seconds, path.name, total, leave=False, unit="s", disable=None):
                dictation.feed(to_pcm(second.mean(axis=1)))
    except soundfile.LibsndfileError as error:
        raise _unreadable(path, error.error_string) from error
    return dictation.finish()


def _unreadable(path: Path, cause: str) -> UserError:
    return UserError(f"{path}: cannot be read as sound. {cause} Save it as WAV, FLAC, OGG or MP3.")
