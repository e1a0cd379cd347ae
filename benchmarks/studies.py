"""Checks a study of 3,000 cases drawn from 200,000 rows, and reads a long table of numbers.

The images are hard links to one real radiograph, so each is parsed but none waits for the disk.
"""

from __future__ import annotations

import argparse
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from pydicom.data import get_testdata_file

from collector.live.study_checks import check_study
from protocols.load import load_cases, load_study
from protocols.presets import preset_text
from protocols.tables import read_numbers

SAMPLING = """
[sampling]
keep = {{ view = ["PA", "AP"] }}
alone_in = "study_id"
size = {size}
share_by = "split"
shares = {{ test = 0.2 }}
"""
VIEWS = ("PA", "LL", "AP", "LL")
LINKS_PER_FILE = 1000
"""NTFS allows 1,024."""


def report(what: str, job: Callable[[], object]) -> None:
    started_s = time.perf_counter()
    job()
    print(f"{what:<52}{time.perf_counter() - started_s:6.2f} s", flush=True)


def make_study(folder: Path, image: Path, rows: int, size: int) -> None:
    folder.mkdir()
    study = preset_text("reflacx") + SAMPLING.format(size=size)
    (folder / "study.toml").write_text(study, encoding="utf-8")
    lines = [
        f"{n:08},{n:08}.dcm,{n // 2},{VIEWS[n % 4]},{'train' if n % 50 else 'test'}\n"
        for n in range(rows)
    ]
    (folder / "worklist.csv").write_text("id,image,study_id,view,split\n" + "".join(lines))
    for at, case in enumerate(load_cases(folder, load_study(folder))):
        if at % LINKS_PER_FILE == 0:
            copy = shutil.copy(image, folder / f"copy-{at}")
        os.link(copy, folder / case.images["image"])


def time_study(folder: Path, image: Path, rows: int, size: int) -> None:
    def check() -> None:
        checks = check_study(folder)
        assert all(check.status == "ok" for check in checks), checks

    make_study(folder, image, rows, size)
    report(f"check {size:,} cases of {rows:,} rows", check)
    report("the same again", check)


def time_numbers(path: Path, rows: int) -> None:
    names = ["time_s", "x_px", "y_px"]
    values = np.random.default_rng(1).uniform(0, 2000, (rows, 3)).round(3)
    pd.DataFrame(values, columns=names).to_csv(path, index=False)
    report(f"read_numbers, {rows:,} rows", lambda: read_numbers(path, names))
    report("pandas.read_csv of the same file, with no checks", lambda: pd.read_csv(path))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--image", type=Path, default=get_testdata_file("RG1_UNCR.dcm"))
    image = Path(parser.parse_args().image)
    with tempfile.TemporaryDirectory() as scratch:
        time_study(Path(scratch, "small"), image, 20_000, 300)
        time_study(Path(scratch, "large"), image, 200_000, 3_000)
        time_numbers(Path(scratch, "gaze.csv"), 2_000_000)


if __name__ == "__main__":
    main()
