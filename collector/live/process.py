"""Starts a worker in a process of its own."""

from __future__ import annotations

import faulthandler
import logging
import multiprocessing
import os
import pickle
import pkgutil
import signal
import sys
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, TypeAlias

if sys.platform == "win32":
    from multiprocessing.connection import PipeConnection as _Connection
else:
    from multiprocessing.connection import Connection as _Connection

from collector.live.messages import Failure
from protocols.errors import UserError
from protocols.lifetime import exit_with_parent

Pipe: TypeAlias = "_Connection[Any, Any]"

STOP_SIGNALS = [
    getattr(signal, name)
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
    if hasattr(signal, name)
]
_FLUSH_WITHIN_S = 3.0


def start_worker(worker: str, source: str, plan: bytes, log: Path) -> tuple[BaseProcess, Pipe]:
    """`worker` is "module:Class". The plan is pickled, so that its imports don't hold us up."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_main, args=(worker, source, plan, log, theirs), name=source)
    process.start()
    theirs.close()
    return process, ours


def _main(worker: str, source: str, pickled_plan: bytes, log: Path, pipe: Pipe) -> None:
    # Ctrl-C and logging out signal every process. The supervisor then stops us in order.
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    exit_with_parent(_FLUSH_WITHIN_S)
    descriptor = os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    for stream in (1, 2):
        os.dup2(descriptor, stream)
    faulthandler.enable()
    logging.basicConfig(format=f"%(asctime)s {source} %(levelname)s %(message)s")
    # Idle maths threads spin, and no worker's arrays are large enough to need them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    worker_class, plan = pkgutil.resolve_name(worker), pickle.loads(pickled_plan)
    try:
        worker_class.configure_lsl(plan)
    except UserError as error:
        pipe.send(Failure(str(error)))
    else:
        worker_class(plan, pipe, source).run()
    # Everything has been sent. Devices' own threads must not keep the process alive.
    sys.stderr.flush()
    os._exit(0)
