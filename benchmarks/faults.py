"""The fault campaign: SIGKILL each process, and all at once, at random moments.

python -m benchmarks.faults [KILLS [SEED]]

It stops with an AssertionError at the first finished case that is not whole.
"""

from __future__ import annotations

import os
import random
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from tests.support.campaign import ENDINGS, WORKERS, Campaign, Fault

_KILLS_IN_A_SITTING = 4  # the last of which ends it
_SITTINGS_IN_A_STUDY = 5
_HUNG = ("tracker", "microphone", "speech")


def main() -> None:
    kills, seed = [*map(int, sys.argv[1:]), *(200, 0)[len(sys.argv) - 1 :]]
    chance, sittings = random.Random(seed), kills // _KILLS_IN_A_SITTING
    victims = list(islice(cycle(WORKERS), kills - sittings))
    chance.shuffle(victims)
    endings, hung = cycle(("all", *ENDINGS)), cycle(_HUNG)
    faults: list[Fault] = []
    finished, loads = 0, []
    for first in range(0, sittings, _SITTINGS_IN_A_STUDY):
        with tempfile.TemporaryDirectory() as scratch:
            campaign = Campaign(Path(scratch), chance.random())
            for at in range(first, min(first + _SITTINGS_IN_A_STUDY, sittings)):
                hangs = [next(hung)] if at == first else []
                campaign.sit(victims[at::sittings], next(endings), hangs)
                loads.append(os.getloadavg()[0])
            finished += campaign.audit()
        faults += [fault for sitting in campaign.sittings for fault in sitting.faults]
        print(*(sitting.faults for sitting in campaign.sittings), sep="\n", file=sys.stderr)
    print(f"{finished} finished cases, all whole and in order; mean load {np.mean(loads):.1f}")
    _print_table(faults)


def _print_table(faults: list[Fault]) -> None:
    print(f"{'fault':28} runs  lost ms, median  worst  noticed ms, worst")
    for hang, target in sorted({(fault.hang, fault.target) for fault in faults}):
        own = [f for f in faults if (f.hang, f.target) == (hang, target) and f.landed]
        lost_ms = [1000 * fault.lost_s for fault in own] or [np.nan]
        noticed_ms = 1000 * max((fault.noticed_s for fault in own), default=np.nan)
        name = f"{'hang' if hang else 'kill'} {target}"
        print(
            f"{name:28} {len(own):4} {np.median(lost_ms):16.0f} {max(lost_ms):6.0f} "
            f"{noticed_ms:18.0f}"
        )
    print(f"kills that came after the file was whole: {sum(not f.landed for f in faults)}")


if __name__ == "__main__":
    main()
