"""The process that judges sessions for the list of cases, so that the window never waits for it.

Takes: the path of a session, and an image root, as arguments. Emits: its verdicts as JSON.
"""

from __future__ import annotations

import json
import sys

from collector import open_session
from collector.analysis.qa import judge_session
from protocols.errors import UserError

if __name__ == "__main__":
    try:
        verdicts = judge_session(open_session(sys.argv[1], sys.argv[2]))
    except UserError as error:
        sys.exit(str(error))
    print(json.dumps({v.reading_id: [v.status, [*map(str, v.reasons)]] for v in verdicts}))
