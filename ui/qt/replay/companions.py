"""Other readings of the image that a reading is of."""

from __future__ import annotations

import contextlib

from collector.store.find import sessions_in
from collector.store.reading import Reading
from collector.store.session import Session
from protocols.errors import UserError
from ui.qt.replay.sources import Sources


def companions(reading: Reading, sources: Sources) -> list[Reading]:
    """Among the sessions on show, and those in the same folder, where other readers' are."""
    sessions = list(sources.sessions)
    known = {session.path.resolve() for session in sessions}
    for path in sessions_in(reading.session.path.parent):
        if path.resolve() not in known:
            with contextlib.suppress(UserError):
                sessions.append(Session(path, sources.image_root))
    others = (other for session in sessions for other in session.readings if other is not reading)
    return [other for other in others if _share_their_image(reading, other)]


def _share_their_image(one: Reading, other: Reading) -> bool:
    """An import may know no hash."""
    return any(
        a.sha256 == b.sha256 if a.sha256 and b.sha256 else a.path == b.path != ""
        for a, b in zip(one.info.images[:1], other.info.images, strict=False)
    )
