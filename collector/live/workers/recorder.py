"""The recorder. Takes every stream, and writes the journal. Emits nothing."""

from __future__ import annotations

import sqlite3
from collections.abc import Mapping
from concurrent.futures import Future

from collector.live.worker import Worker
from collector.store.journal import JournalWriter
from protocols.streams import Packet


class Recorder(Worker):
    period_s = 0.08  # at most this much is lost if every process is killed at once

    def open(self) -> None:
        self._unwritten: list[tuple[Packet, float]] = []
        self._written: dict[str, int] = {}
        self._syncs: list[tuple[Mapping[str, int], Future[bool]]] = []
        self._journal = JournalWriter(self.plan.journal)

    def step(self) -> None:
        self.pulse(self._write())

    def close(self) -> None:
        self._write()
        self._journal.close()

    def do_sync(self, counts: Mapping[str, int]) -> Future[bool]:
        """Answers once that many packets of each source are on the disk."""
        synced: Future[bool] = Future()
        self._syncs.append((counts, synced))
        return synced

    def _write(self) -> str:
        """Returns what is wrong, if anything. What could not be written is kept for next time."""
        self._unwritten += self.arrivals()
        if not self.plan.journal.is_dir():
            return "The study's folder has gone. Connect its drive again."
        try:
            self._journal.write(self._unwritten)
        except sqlite3.OperationalError as error:
            return f"The disk cannot be written to ({error}). Make room on it."
        self._written |= {packet.source: packet.number + 1 for packet, _ in self._unwritten}
        self._unwritten.clear()
        for counts, synced in self._syncs:
            if all(self._written.get(source, 0) >= count for source, count in counts.items()):
                synced.set_result(True)
        self._syncs = [sync for sync in self._syncs if not sync[1].done()]
        return ""
