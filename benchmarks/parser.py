"""The parser's speed beside pymovements' detectors, on real gaze repeated to an hour's length.

The peers are timed twice: from pixels, which is our parser's job, and on ready-made velocities.
All take turns, and the least CPU time of nine rounds counts.
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from pymovements.events import idt, ivt, microsaccades
from pymovements.transforms.numpy import pix2deg, pos2vel

from benchmarks.parser_agreement import DATA, read_screen
from collector.gaze.files import read_gaze
from collector.gaze.parser import Parser, parse
from protocols.gaze import ParserSettings

RATE_HZ = 500


def cpu_s(job: Callable[[], object]) -> float:
    began = time.process_time()
    job()
    return time.process_time() - began


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--data", type=Path, default=DATA / "lund", help="500 Hz recordings")
    folder = arguments.parse_args().data
    screen = read_screen(folder)
    real = np.concatenate([read_gaze(path, screen)[0] for path in sorted(folder.glob("*.csv"))])
    gaze = np.resize(real, 3600 * RATE_HZ)
    gaze["time_s"] = np.arange(len(gaze)) / RATE_HZ
    points_px = np.column_stack([gaze["x_px"], gaze["y_px"]])

    def degrees(count: int | None = None) -> np.ndarray:
        size_px, size_cm = screen.rect_px[2:], (screen.width_mm / 10, screen.height_mm / 10)
        return pix2deg(points_px[:count], size_px, size_cm, screen.distance_mm / 10, "upper left")

    def velocities() -> np.ndarray:
        return pos2vel(degrees(), RATE_HZ, "smooth")

    ready, short = velocities(), len(real)
    jobs: dict[str, Callable[[], object]] = {
        "readingroom, from pixels": lambda: parse(gaze, screen, RATE_HZ, ParserSettings()),
        "I-VT, from pixels": lambda: ivt(velocities(), minimum_duration=20),
        "I-VT, velocities ready": lambda: ivt(ready, minimum_duration=20),
        "Engbert-Kliegl, from pixels": lambda: microsaccades(velocities()),
        "Engbert-Kliegl, velocities ready": lambda: microsaccades(ready),
    }
    rounds_s = [[cpu_s(job) for job in jobs.values()] for _ in range(9)]
    rates = dict(zip(jobs, len(gaze) / np.min(rounds_s, axis=0), strict=True))
    rates["I-DT, from pixels (70 s)"] = short / cpu_s(lambda: idt(degrees(short)))
    ours = rates["readingroom, from pixels"]
    print(f"{'':34} M samples/s  ours is")
    for name, rate in rates.items():
        print(f"{name:34} {rate / 1e6:11.2f} {ours / rate:7.1f}×")
    parser, chunks = Parser(screen, RATE_HZ, ParserSettings()), np.split(gaze[:100_000], 50_000)
    live_s = cpu_s(lambda: [parser.feed(chunk) for chunk in chunks])
    print(f"live, in chunks of 4 ms: {1e6 * live_s / len(chunks):.1f} µs a chunk")


if __name__ == "__main__":
    main()
