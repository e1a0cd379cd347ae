"""The process that judges sessions for the list of cases, so that the window never waits for it.

Takes: the path of a session, and an image root, as arguments. Emits: its verdicts as JSON.
"""

from __future__ import annotations

import json
import sys

from collector import open_session
from collector.analysis.qa import judge_session
from collector.store.review_additions import added_by_reader
from protocols.errors import UserError


def main() -> None:
    flags = {}
    try:
        session = open_session(sys.argv[1], sys.argv[2])
        for reading, verdict in zip(session.readings, judge_session(session), strict=True):
            has_additions = verdict.status == "pass" and added_by_reader(reading)
            flags[reading.id] = "added" if has_additions else verdict.status, verdict.reasons
    except UserError as error:
        sys.exit(str(error))
    print(json.dumps(flags))
