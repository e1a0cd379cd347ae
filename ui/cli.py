"""The `readingroom` command.

Each module of `ui.commands` is a command. Its docstring is its help, `add_arguments(parser)`
declares its flags, and `run(args)` returns an exit status or None. A module imports what is slow
inside `run`, so that `--help` answers at once.
"""

from __future__ import annotations

import argparse
import importlib
import pkgutil
import sys
from collections.abc import Sequence

from protocols.errors import UserError
from ui import commands


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="readingroom", description="Record how radiologists read, and study the result."
    )
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for found in pkgutil.iter_modules(commands.__path__):
        module = importlib.import_module(f"{commands.__name__}.{found.name}")
        about = module.__doc__ or ""
        # A trailing underscore lets a command have a keyword's name.
        command = subparsers.add_parser(
            found.name.rstrip("_"), help=about.partition("\n")[0], description=about
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    args = build_parser().parse_args(argv)
    try:
        return int(args.run(args) or 0)
    except UserError as error:
        print(error, file=sys.stderr)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        print(f"{place}{error.strerror or error}", file=sys.stderr)
    except KeyboardInterrupt:
        return 130
    return 1
