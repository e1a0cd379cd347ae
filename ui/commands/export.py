"""Write sessions in another tool's format. No export holds a voice."""

from __future__ import annotations

import argparse
import importlib
import sys
from pathlib import Path

from protocols.errors import UserError

FORMATS = ("reflacx", "bids", "xdf")
"""Each is a module of `collector.export` with `export(sessions, out) -> Exported`."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("format", choices=FORMATS)
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="sessions or studies")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR")


def run(args: argparse.Namespace) -> int:
    from collector import open_session
    from collector.store.find import find_sessions
    from protocols.mistakes import counted

    paths, sessions = find_sessions(args.paths), {}
    damaged = False
    for path in paths:
        try:
            session = open_session(path)
            sessions[session.info.id] = session  # a copy of a file counts once
        except UserError as error:
            print(error, file=sys.stderr)
            damaged = True
    if sessions:
        exporter = importlib.import_module(f"collector.export.{args.format}")
        exported = exporter.export(list(sessions.values()), args.out)
        for problem in exported.problems:
            print(problem, file=sys.stderr)
            damaged = True
        total = sum(len(session.readings) for session in sessions.values())
        unwanted = total - exported.written - exported.failed
        left_out = f" Left out as discarded or practice: {unwanted}." * bool(unwanted)
        left_out += f" Left out as damaged: {exported.failed}." * bool(exported.failed)
        print(f"Exported {counted(exported.written, 'reading')} to {args.out}.{left_out}")
    return int(damaged)
