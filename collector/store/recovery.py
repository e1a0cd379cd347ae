"""Takes a journal through to its session file, and only then removes it."""

from __future__ import annotations

import multiprocessing
import shutil
import signal
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

from filelock import Timeout

from collector.store import journal as journals
from protocols.errors import UserError

_WRITER_EXITS_WITHIN_S = 10


def find_journals(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob(f"*{journals.SUFFIX}") if path.is_dir())


def finish_journal(journal: Path) -> Path:
    path = journals.session_path(journal)
    try:
        with (
            journals.lock(journal, "owner").acquire(timeout=0),
            journals.lock(journal, "writer").acquire(timeout=_WRITER_EXITS_WITHIN_S),
        ):
            # The file has its name only once it is whole, so one that exists needs no rewrite.
            if not path.exists():
                _write_apart(journal)
    except Timeout:
        raise UserError(f"{journal}: this session is still being recorded.") from None
    shutil.rmtree(journal)
    return path


def _write_apart(journal: Path) -> None:
    """In a process of its own, as HDF5 can crash on a failing disk."""
    try:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            pool.submit(_write, journal).result()
    except BrokenProcessPool:
        raise UserError(
            f"{journal}: the session file could not be written. Nothing is lost. "
            "Check the disk, then run `readingroom recover` on this folder."
        ) from None


def _write(journal: Path) -> None:
    from collector.store.finish import write_session
    from protocols.lifetime import exit_with_parent

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    exit_with_parent()
    write_session(journal)
