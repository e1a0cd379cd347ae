"""Check a study, its images, the disk and the devices before a session."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from protocols.checks import Check
from protocols.errors import UserError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the study's folder")
    parser.add_argument(
        "--study-only",
        action="store_true",
        help="leave out the devices, and print each case's id and path",
    )


def run(args: argparse.Namespace) -> int:
    from collector.live.preflight import check_disk
    from collector.live.study_checks import check_study
    from protocols.load import load_cases, load_study

    checks = check_study(args.folder)
    loaded = any(check.name == "worklist" and check.status != "fail" for check in checks)
    cases = load_cases(args.folder, load_study(args.folder)) if loaded else []
    if args.study_only:
        for case in cases:
            print(case.id, *case.images.values(), sep="\t")
    elif args.folder.is_dir():
        checks += [check_disk(args.folder, len(cases)), *_check_rig(args.folder)]
    _report(checks)
    return int(any(check.status == "fail" for check in checks))


def _check_rig(folder: Path) -> list[Check]:
    from collector.live.preflight import check_rig
    from protocols.load import load_rig
    from ui.qt.display import find_monitors

    try:
        rig = load_rig(folder)
    except UserError as error:
        return [Check("rig", "fail", str(error))]
    return check_rig(folder, rig, find_monitors)


def _report(checks: Sequence[Check]) -> None:
    for check in checks:
        text = "\n".join(filter(None, [check.message, check.remedy])).replace("\n", f"\n{'':17}")
        stream = sys.stderr if check.status == "fail" else sys.stdout
        print(f"{check.status:<6}{check.name:<11}{text}", file=stream, flush=True)
