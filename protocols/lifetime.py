"""Keeps a child process from outliving the process that started it."""

from __future__ import annotations

import multiprocessing
import os
import threading
import time


def exit_with_parent(grace_s: float = 0.0) -> None:
    """End this process, whatever it is doing, `grace_s` after its parent has ended."""
    parent = multiprocessing.parent_process()
    assert parent, "only for a process that multiprocessing started"

    def watch() -> None:
        parent.join()
        time.sleep(grace_s)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
