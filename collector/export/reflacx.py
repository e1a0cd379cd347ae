"""Sessions in the layout of the published REFLACX dataset, which its own scripts can read.

Exporting into an earlier export adds to it, and replaces the readings that are in both.
"""

from __future__ import annotations

import shutil
from collections.abc import Collection, Sequence
from pathlib import Path, PurePosixPath, PureWindowsPath

import pandas as pd
from tqdm import tqdm

from collector.store import schema
from collector.store.private import make_private_folder
from collector.store.reading import Reading
from collector.store.session import Session
from protocols.errors import UserError
from protocols.tables import write_table

_METADATA = (
    *("id", "split", "eye_tracking_data_discarded", "image", "dicom_id", "subject_id"),
    *("image_size_x", "image_size_y"),
)
_FOLDERS = ("main_data", "gaze_data")
_READINGS = "readings.csv"
_SIMULATED = "SIMULATED.txt"


def export(sessions: Sequence[Session], out: Path) -> int:
    """Returns the number of readings written."""
    readings = [reading for session in sessions for reading in session.readings]
    main = out / "main_data"
    summary = pd.concat([session.summary() for session in sessions])
    _require_unique_ids(summary, main)
    ids = {reading.id for reading in readings}
    kept = [reading for reading in readings if _is_exported(reading)]
    # The first of REFLACX's scripts opens phases 1 and 2, whether or not they have readings.
    phases = {1, 2} | {session.study.phase for session in sessions}
    metadata = {phase: _metadata(main, phase, kept, ids) for phase in phases}
    make_private_folder(out)
    for name in _FOLDERS:
        make_private_folder(out / name)
        for reading_id in ids:
            shutil.rmtree(out / name / reading_id, ignore_errors=True)
    for reading in tqdm(kept, "Exporting", unit="reading", disable=None, leave=False):
        with reading.session.file.open(reading.id):
            _write_reading(reading, out)
    for phase, table in metadata.items():
        _write(table, main / f"metadata_phase_{phase}.csv")
    _write(pd.concat([_earlier(main / _READINGS, ids), summary]), main / _READINGS)
    if any(session.simulated for session in sessions):
        notice = f"This export holds simulated data. main_data/{_READINGS} says which readings.\n"
        (out / _SIMULATED).write_text(notice, encoding="utf-8")
    return len(kept)


def _is_exported(reading: Reading) -> bool:
    if reading.trial.practice:
        return False
    keeps_labels = reading.session.study.phase < 3 and reading.info.outcome == "finished"
    return keeps_labels or not reading.discard_reason


def _require_unique_ids(summary: pd.DataFrame, main: Path) -> None:
    if (main / "metadata_phase_1.csv").exists() and not (main / _READINGS).exists():
        raise UserError(f"{main.parent} holds a dataset that we did not export. Choose another.")
    both = pd.concat([_earlier(main / _READINGS, ()), summary]).drop_duplicates(["id", "session"])
    clashes = both[both.duplicated("id", keep=False)].sort_values("id")
    if len(clashes):
        first, second = clashes["session"].iloc[:2]
        raise UserError(
            f"The sessions {first} and {second} both have a reading {clashes['id'].iloc[0]}, as "
            "they were recorded in different folders. Export them to different folders."
        )


def _earlier(path: Path, replaced_ids: Collection[str]) -> pd.DataFrame | None:
    """The rows of an earlier export that stay."""
    if not path.exists():
        return None
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    table = table[~table["id"].isin(replaced_ids)]
    return table if len(table) else None


def _metadata(
    main: Path, phase: int, kept: Sequence[Reading], ids: Collection[str]
) -> pd.DataFrame:
    path = main / f"metadata_phase_{phase}.csv"
    rows = [_metadata_row(reading) for reading in kept if reading.session.study.phase == phase]
    if (earlier := _earlier(path, ids)) is not None:
        rows = [*({str(k): v for k, v in row.items()} for row in earlier.to_dict("records")), *rows]
    if len({tuple(row) for row in rows}) > 1:
        raise UserError(
            f"{path}: these readings of phase {phase} have different sets of labels, and cannot "
            "share one table. Export each study to a folder of its own."
        )
    return pd.DataFrame(rows) if rows else pd.DataFrame(columns=list(_METADATA))


def _metadata_row(reading: Reading) -> dict[str, object]:
    image, columns = reading.info.images[0], reading.trial.case.columns
    fixed = (
        reading.id,
        columns.get("split", ""),
        bool(reading.discard_reason),
        shareable_path(image.path),
        columns.get("dicom_id", ""),
        columns.get("subject_id", ""),
        image.width_px,
        image.height_px,
    )
    return {**dict(zip(_METADATA, fixed, strict=True)), **reading.labels}


def shareable_path(path: str) -> str:
    """A path that leaves the image root would tell of the computer, so only its name is kept."""
    outside = PureWindowsPath(path).anchor or ".." in PurePosixPath(path).parts
    return PurePosixPath(path).name if outside else path


def _write_reading(reading: Reading, out: Path) -> None:
    main, gaze = (out / name / reading.id for name in _FOLDERS)
    main.mkdir()
    main_image = reading.info.images[0].name
    ellipses = reading.anomaly_location_ellipses
    _write_by_image(
        ellipses, ellipses.columns[:-2], main / "anomaly_location_ellipses.csv", main_image
    )
    _write(reading.chest_bounding_box, main / "chest_bounding_box.csv")
    if reading.discard_reason:
        return
    gaze.mkdir()
    _write_by_image(reading.fixations, schema.REFLACX_FIXATIONS, main / "fixations.csv", main_image)
    _write_by_image(reading.gaze, schema.REFLACX_GAZE, gaze / "gaze.csv", main_image)
    words = reading.timestamps_transcription
    spoken = words.loc[words["source"] != "template", list(schema.REFLACX_WORDS)]
    _write(spoken, main / "timestamps_transcription.csv")
    (main / "transcription.txt").write_text(reading.transcription, encoding="utf-8")


def _write_by_image(table: pd.DataFrame, columns: Collection[str], path: Path, main: str) -> None:
    """REFLACX has one image to a reading, so each further image gets a file of its own."""
    for image in {main, *table["image"].unique()} - {""}:
        file = path if image == main else path.with_stem(f"{path.stem}_{image}")
        _write(table.loc[table["image"] == image, list(columns)], file)


def _write(table: pd.DataFrame, path: Path) -> None:
    write_table(table, path, lineterminator="\r\n")
