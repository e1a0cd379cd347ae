"""Libraries that only some users install."""

from __future__ import annotations

import importlib
from pathlib import Path
from types import ModuleType

from protocols.errors import UserError


def require(module_name: str, extra: str) -> ModuleType:
    """Import a library of an optional extra, or say how to install that extra."""
    try:
        return importlib.import_module(module_name)
    except ModuleNotFoundError as error:
        checkout = Path(__file__).resolve().parents[1]
        source = checkout if (checkout / "pyproject.toml").is_file() else "PATH/TO/readingroom"
        raise UserError(
            f'This needs "{error.name}", which comes with the {extra} extra. Install it with:\n'
            f'uv pip install "{source}[{extra}]"'
        ) from error
