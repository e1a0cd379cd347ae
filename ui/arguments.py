"""Values that several commands take."""

from __future__ import annotations

import math
import re

from protocols.errors import UserError


def size(flag: str, text: str, example: str, least: float, most: float) -> list[float]:
    """As many numbers as `example` has: "1920x1080" is a width and a height, "650" one length."""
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


def screen_px(text: str) -> tuple[int, int]:
    width, height = size("--screen-px", text, "1920x1080", 50, 100_000)
    return round(width), round(height)
