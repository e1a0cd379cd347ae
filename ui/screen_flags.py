"""The flags that describe a screen, which several commands take."""

from __future__ import annotations

import argparse
import math
import re

from protocols.errors import UserError


def add_arguments(parser: argparse.ArgumentParser, required: bool) -> None:
    add = parser.add_argument
    add("--screen-px", required=required, metavar="WxH", help="such as 1920x1080")
    add("--screen-mm", required=required, metavar="WxH", help="such as 531x299")
    add("--distance-mm", required=required, metavar="D", help="from the eyes to the screen")


def size_px(text: str) -> tuple[int, int]:
    width, height = _numbers("--screen-px", text, "1920x1080", 50, 100_000)
    return round(width), round(height)


def size_mm(text: str) -> tuple[float, float]:
    width, height = _numbers("--screen-mm", text, "531x299", 50, 5000)
    return width, height


def distance_mm(text: str) -> float:
    return _numbers("--distance-mm", text, "650", 150, 5000)[0]


def _numbers(flag: str, text: str, example: str, least: float, most: float) -> list[float]:
    try:
        numbers = [float(part) for part in re.split("[xX×]", text)]
    except ValueError:
        numbers = [math.nan]
    if len(numbers) != len(example.split("x")) or not all(least <= n <= most for n in numbers):
        raise UserError(
            f'{flag} "{text}": write it like {example}, with numbers from {least} to {most:,}. '
            "Check the units."
        )
    return numbers
