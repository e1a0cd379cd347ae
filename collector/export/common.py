"""What the exports share: which readings go out, and how tables of numbers are written."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import IO, Any, TypeVar

from numpy.typing import NDArray
from tqdm import tqdm

from collector.store.reading import Reading
from protocols.errors import UserError

T = TypeVar("T")


@dataclass
class Exported:
    written: int = 0
    """Readings."""
    failed: int = 0
    problems: list[str] = field(default_factory=list)


def write_each(
    jobs: Mapping[T, int], write: Callable[[T], None], remove: Callable[[T], None]
) -> Exported:
    """`jobs` gives each one's count of readings. One that is damaged leaves nothing behind."""
    exported, total = Exported(), sum(jobs.values())
    with tqdm(desc="Exporting", total=total, unit="reading", disable=None, leave=False) as bar:
        for job, count in jobs.items():
            remove(job)
            try:
                write(job)
                exported.written += count
            except UserError as error:
                remove(job)
                exported.problems.append(str(error))
                exported.failed += count
            bar.update(count)
    return exported


def usable(readings: Iterable[Reading]) -> list[Reading]:
    return [r for r in readings if not r.trial.practice and not r.discard_reason]


def shareable_path(path: str) -> str:
    """A path that leaves the image root would tell of the computer, so only its name is kept."""
    parts = PureWindowsPath(path)
    return parts.name if parts.anchor or ".." in parts.parts else path


def write_numbers(
    columns: Mapping[str, NDArray[Any]], to: Path | IO[bytes], **options: Any
) -> None:
    """Each number in the fewest digits that give it back. `options` go to polars' `write_csv`."""
    import polars  # a tenth of a second, which the XDF export need not spend

    polars.DataFrame(dict(columns), nan_to_null=True).write_csv(to, **options)
