"""Keeps the screen on. A reader may dictate for minutes without touching mouse or keyboard."""

from __future__ import annotations

import contextlib
import logging
import threading
from collections.abc import Iterator

_LET_GO_WITHIN_S = 0.5


@contextlib.contextmanager
def screen_kept_awake() -> Iterator[None]:
    """On a thread, as a desktop may be slow to answer. Where none answers, nothing happens."""
    over = threading.Event()

    def hold() -> None:
        logging.getLogger("wakepy").addHandler(logging.NullHandler())
        logging.getLogger("wakepy").propagate = False
        with contextlib.suppress(Exception):
            from wakepy import keep

            with keep.presenting(on_fail="pass"):
                over.wait()

    thread = threading.Thread(target=hold, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join(_LET_GO_WITHIN_S)
