"""Record a short session with no hardware.

The mouse stands in for gaze, and you dictate into your own microphone. With --auto, or with no
display, a scripted reader does everything.
"""

from __future__ import annotations

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--auto", action="store_true", help="let a scripted reader do it")
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("readingroom-demo"),
        metavar="DIR",
        help="where the study and its session go (default: readingroom-demo)",
    )


def run(args: argparse.Namespace) -> None:
    import contextlib

    from collector.live.demo import make_demo_study
    from ui.commands.record import record_sitting
    from ui.qt.display import find_monitors, has_display, headless_if_needed

    scripted = args.auto or not has_display()
    with headless_if_needed() if scripted else contextlib.nullcontext():
        reader, script = make_demo_study(args.out, find_monitors()[0], scripted)
        if record_sitting(args.out, reader, script):
            print(f"For REFLACX's tables: readingroom export reflacx {args.out} --out reflacx")
