"""Starts a session's processes, passes commands between them, and restarts any that fails.

Emits TroubleBegan and TroubleEnded.
"""

from __future__ import annotations

import contextlib
import itertools
import pickle
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from typing import Any

from collector.live.jobs import Job
from collector.live.messages import Failure, Hello, Pulse, Reply, Request
from collector.live.plan import Plan
from collector.live.process import Pipe, start_worker
from collector.live.worker import emit
from devices.lsl.config import now_s
from devices.lsl.sealed import Publisher
from protocols.errors import UserError
from protocols.events import TroubleBegan, TroubleEnded
from protocols.streams import Role


@dataclass
class _Child:
    role: Role
    source: str
    process: BaseProcess
    pipe: Pipe
    heard_s: float
    address: str | None = None
    opened_s: float | None = None
    failure: str = "It stopped unexpectedly."
    owes: set[tuple[str, int]] = field(default_factory=set)


_RETRY_AFTER_S = 1.0
_STEADY_AFTER_S = 10.0
_TICK_S = 0.05


class Supervisor:
    def __init__(self, plan: Plan, jobs: Mapping[Role, Job], say: Callable[[str], None]) -> None:
        self.begun = False
        self.ending = False
        self._plan = plan
        self._pickled_plan = pickle.dumps(plan)
        self._jobs = jobs
        self._say = say
        self._publisher = Publisher("supervisor-1", plan.key)
        self._children: dict[Role, _Child] = {}
        self._runs = dict.fromkeys(jobs, 0)
        self._failures = dict.fromkeys(jobs, 0)
        self._restart_at_s: dict[Role, float] = {}
        self._troubles: dict[Role, str] = {}
        self._callbacks: dict[tuple[str, int], Callable[[Reply], None]] = {}
        self._request_numbers = itertools.count()
        self._ticked_s = now_s()

    def run(self) -> None:
        """Until the sitting ends. Raises a UserError if it cannot begin, or cannot go on."""
        try:
            for role in self._jobs:
                self._start(role)
            while not self.ending:
                self._tick()
            if self.begun:
                self._stop_in_order()
        finally:
            self._dismiss()

    def do_end(self) -> None:
        self.ending = True

    def do_say(self, line: str) -> None:
        self._say(line)

    def _start(self, role: Role) -> None:
        self._runs[role] += 1
        source = f"{role}-{self._runs[role]}"
        started = start_worker(self._jobs[role].worker, source, self._pickled_plan, self._plan.log)
        self._children[role] = _Child(role, source, *started, heard_s=now_s())

    def _tick(self) -> None:
        ready = wait([child.pipe for child in self._children.values()], _TICK_S)
        for child in [child for child in self._children.values() if child.pipe in ready]:
            try:
                while child.pipe.poll():
                    self._take(child, child.pipe.recv())
            except (EOFError, OSError):
                self._bury(child)
        now = now_s()
        # If we were held up ourselves, as in a computer's sleep, then so was everybody.
        held_up_s, self._ticked_s = max(now - self._ticked_s - 4 * _TICK_S, 0), now
        for child in list(self._children.values()):
            child.heard_s = min(child.heard_s + held_up_s, now)
            if not self.ending:
                self._watch(child, now - child.heard_s)
        for role in [role for role, due_s in self._restart_at_s.items() if due_s <= now]:
            del self._restart_at_s[role]
            self._start(role)

    def _take(self, child: _Child, message: object) -> None:
        if isinstance(message, Hello):
            child.address = message.address
            self._wire(child)
        elif isinstance(message, Pulse):
            self._feel(child, message.cause)
        elif isinstance(message, Failure):
            child.failure = message.cause
        elif isinstance(message, Request):
            self._route(message)
        elif isinstance(message, Reply):
            child.owes.discard(message.id)
            self._answer(message)

    def _feel(self, child: _Child, cause: str) -> None:
        self._set_trouble(child.role, cause, child.heard_s)
        child.heard_s = now_s()
        if child.opened_s is not None:
            return
        child.opened_s = child.heard_s
        needed = (self._children.get(r) for r, job in self._jobs.items() if job.needed_to_begin)
        if self.begun and child.role == "viewer":
            self._call("viewer", "begin", dict(self._troubles))
        elif not self.begun and all(other and other.opened_s for other in needed):
            self.begun = True
            self._call("viewer", "begin", dict(self._troubles))

    def _watch(self, child: _Child, silent_s: float) -> None:
        job = self._jobs[child.role]
        if silent_s > (job.opens_within_s if child.opened_s is None else job.killed_after_s):
            child.failure = "It gave nothing for too long. Check its cable and its power."
            self._bury(child)
        elif child.opened_s is not None and silent_s > job.noticed_after_s:
            self._set_trouble(child.role, "It has gone silent.", child.heard_s)

    def _bury(self, child: _Child) -> None:
        role, job = child.role, self._jobs[child.role]
        child.process.kill()
        child.process.join()
        child.pipe.close()
        del self._children[role]
        for request_id in child.owes:
            self._answer(Reply(request_id, error=child.failure))
        if not self.begun and job.needed_to_begin:
            raise UserError(f"The {role} could not start. {child.failure}")
        self._set_trouble(role, child.failure, child.heard_s)
        if role == "viewer":
            self._call("microphone", "stop_listening", now_s())
        steady = child.opened_s is not None and now_s() - child.opened_s > _STEADY_AFTER_S
        self._failures[role] = 1 if steady else self._failures[role] + 1
        if job.max_failures is not None and self._failures[role] >= job.max_failures:
            if job.needed_to_begin:
                raise UserError(f"The {role} keeps failing. {child.failure}")
        elif not self.ending or role == "recorder":
            self._restart_at_s[role] = now_s() + _RETRY_AFTER_S * (self._failures[role] > 1)

    def _set_trouble(self, role: Role, cause: str, since_s: float) -> None:
        if cause == self._troubles.get(role, ""):
            return
        if cause:
            self._troubles[role] = cause
            emit(
                self._publisher,
                TroubleBegan(time_s=now_s(), role=role, cause=cause, since_s=since_s),
            )
        else:
            del self._troubles[role]
            emit(self._publisher, TroubleEnded(time_s=now_s(), role=role))
        self._say(f"{role}: {cause or 'working again'}")
        self._call("viewer", "troubles", dict(self._troubles))

    def _wire(self, newcomer: _Child) -> None:
        known = [child for child in self._children.values() if child.address]
        for listener, speaker in itertools.permutations(known, 2):
            listens = speaker.role in self._jobs[listener.role].listens_to
            if listens and newcomer.role in (listener.role, speaker.role):
                self._join(listener.role, speaker.role, speaker.source, speaker.address)
        if "supervisor" in self._jobs[newcomer.role].listens_to:
            self._join(newcomer.role, "supervisor", self._publisher.source, self._publisher.address)

    def _join(self, listener: Role, speaker: Role, source: str, address: str | None) -> None:
        self._call(
            listener, "subscribe", source, address, then=lambda _: self._call(speaker, "rewind")
        )

    def do_rewind(self) -> None:
        self._publisher.rewind()

    def _call(
        self, target: Role, name: str, *arguments: Any, then: Callable[[Reply], None] | None = None
    ) -> None:
        request_id = (self._publisher.source, next(self._request_numbers))
        if then:
            self._callbacks[request_id] = then
        self._route(Request(request_id, target, name, arguments))

    def _route(self, request: Request) -> None:
        if request.target == "supervisor":
            self._answer(Reply(request.id, getattr(self, f"do_{request.name}")(*request.arguments)))
        elif (child := self._children.get(request.target)) and child.address:
            child.owes.add(request.id)
            self._send(child, request)
        else:
            self._answer(Reply(request.id, error=f"The {request.target} is not running."))

    def _answer(self, reply: Reply) -> None:
        if callback := self._callbacks.pop(reply.id, None):
            callback(reply)
        for child in self._children.values():
            if child.source == reply.id[0]:
                self._send(child, reply)

    def _send(self, child: _Child, message: Request | Reply) -> None:
        with contextlib.suppress(OSError):  # the next tick finds that it has died
            child.pipe.send(message)

    def _ask(self, target: Role, name: str, *arguments: Any, within_s: float) -> Any:
        """The answer, or None if there is none in time."""
        replies: list[Reply] = []
        self._call(target, name, *arguments, then=replies.append)
        deadline_s = now_s() + within_s
        while not replies and now_s() < deadline_s:
            self._tick()
        return replies[0].value if replies else None

    def _stop_in_order(self) -> None:
        sent: dict[str, int] = {}
        for role in self._jobs:
            child = self._children.get(role)
            if role != "recorder" and child and child.opened_s is not None:
                sent |= self._ask(role, "stop", within_s=self._jobs[role].opens_within_s) or {}
        sent[self._publisher.source] = self._publisher.sent
        deadline_s = now_s() + _STEADY_AFTER_S
        while not self._ask("recorder", "sync", sent, within_s=2) and now_s() < deadline_s:
            self._tick()

    def _dismiss(self) -> None:
        for child in self._children.values():
            child.pipe.close()
        deadline_s = time.monotonic() + 3
        for child in self._children.values():
            child.process.join(max(deadline_s - time.monotonic(), 0) if child.opened_s else 0)
            child.process.kill()
            child.process.join()
