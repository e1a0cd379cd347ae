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
    sessions = {session.info.id: session for session in sources.sessions}
    known = {session.path.resolve() for session in sources.sessions}
    for path in sessions_in(reading.session.path.parent):
        if path.resolve() not in known:
            with contextlib.suppress(UserError):
                session = Session(path, sources.image_root)
                sessions.setdefault(session.info.id, session)
    return [
        other
        for session in sessions.values()
        for other in session.readings
        if other is not reading and _main_image(other) == _main_image(reading)
    ]


def _main_image(reading: Reading) -> str:
    """An import may know no hash."""
    return next((image.sha256 or image.path for image in reading.info.images), reading.id)
