"""The sizes past which an image is refused from its header, before any memory is spent on it."""

from pathlib import Path

from protocols.errors import UserError

MAX_SIDE_PX = 16_384
MAX_FRAME_PX = 100_000_000
MAX_FRAMES = 5_000
MAX_SAMPLES = 1_000_000_000
"""Over all frames, with three for each colour pixel."""
MAX_FILE_BYTES = 4 * 2**30
MAX_INFLATED_BYTES = 512 * 2**20
"""For DICOM's deflated syntax, whose header cannot be read without inflating all of it."""


def check_size(path: Path, width_px: int, height_px: int, frames: int, channels: int) -> None:
    size = f"{width_px:,} × {height_px:,} pixels"
    if min(width_px, height_px, frames) < 1:
        raise UserError(f"{path}: the image is empty ({size}, {frames} frames). Export it again.")
    if max(width_px, height_px) > MAX_SIDE_PX or width_px * height_px > MAX_FRAME_PX:
        raise too_large(path, size)
    if frames > MAX_FRAMES or width_px * height_px * frames * channels > MAX_SAMPLES:
        raise UserError(
            f"{path}: {frames:,} frames of {size} are past the limit of {MAX_FRAMES:,} frames "
            f"and {MAX_SAMPLES // 10**6:,} million values. Use a part of the series."
        )


def too_large(path: Path, size: str) -> UserError:
    return UserError(
        f"{path}: an image of {size} is past the limit of {MAX_SIDE_PX:,} pixels a side and "
        f"{MAX_FRAME_PX // 10**6} million in all. Crop it or scale it down."
    )
