"""A table of our time for a job beside that of each peer."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping

Job = Callable[[], object]
ROUNDS, ROUND_S = 5, 0.02


def best_ms(*jobs: Job) -> list[float]:
    """Each job's quickest call. They take turns, after a call that loads and compiles."""
    best = [float("inf")] * len(jobs)
    for job in jobs:
        job()
    for _ in range(ROUNDS):
        for at, job in enumerate(jobs):
            until = time.perf_counter() + ROUND_S
            while (start := time.perf_counter()) < until:
                job()
                best[at] = min(best[at], time.perf_counter() - start)
    return [1000 * seconds for seconds in best]


def print_header() -> None:
    print(f"{'measure':26}{'ms':>9}{'10× size':>10}  peers: ms (times ours)")


def print_row(name: str, ours: Job, larger: Job, peers: Mapping[str, Job]) -> None:
    ours_ms, larger_ms, *peers_ms = best_ms(ours, larger, *peers.values())
    beside = ", ".join(
        f"{peer} {ms:.3g} ({ms / ours_ms:.1f}×)" for peer, ms in zip(peers, peers_ms, strict=True)
    )
    print(f"{name:26}{ours_ms:9.3f}{larger_ms / ours_ms:9.1f}×  {beside}", flush=True)
