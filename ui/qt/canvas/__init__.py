"""The widget that shows an image, and the tools that draw on it."""

from ui.qt.canvas.physical import physical_rect, screen_number
from ui.qt.canvas.widget import ImageCanvas

__all__ = ["ImageCanvas", "physical_rect", "screen_number"]
