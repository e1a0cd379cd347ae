"""Records one sitting, from the checks before it to its session file."""

from __future__ import annotations

import contextlib
import platform
import secrets
import shutil
import signal
from collections.abc import Callable, Iterator, Sequence
from datetime import date, datetime
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock

from collector.live.history import free_serials, read_history
from collector.live.jobs import jobs
from collector.live.plan import Plan
from collector.live.preflight import Monitor, check_disk, tracked_screen
from collector.live.process import STOP_SIGNALS
from collector.live.study_checks import check_study
from collector.live.supervisor import Supervisor
from collector.store import journal as journals
from collector.store.find import SESSIONS_FOLDER
from collector.store.private import make_private_file, make_private_folder
from collector.store.recovery import finish_journal
from devices.lsl import config, sealed
from devices.speech.models import fetch_recogniser
from protocols.assignment import check_reader_id, remaining, trials_for
from protocols.checks import Check
from protocols.errors import UserError
from protocols.load import image_path, load_cases, load_rig, load_study, path_from
from protocols.samples import Sound
from protocols.script import Script
from protocols.session import SessionInfo
from protocols.streams import SOUND_RATE_HZ

_LIBRARIES = ("readingroom", "pylsl", "h5py", "numpy", "pydicom", "pyqt6", "ctranslate2")
_SPARE_READINGS = 200  # for redos and interruptions
_MOST_READINGS = 5000


def record(
    folder: Path,
    reader_id: str,
    viewer: str,
    find_monitors: Callable[[], Sequence[Monitor]],
    script: Script | None,
    say: Callable[[str], None],
) -> Path | None:
    """Returns the session file, or None if it was stopped before anything was shown."""
    config.configure()
    with contextlib.ExitStack() as owning:
        plan = _plan(folder, check_reader_id(reader_id), find_monitors, script, owning)
        supervisor = Supervisor(plan, jobs(plan.rig, viewer), say)
        failure = None
        with on_stop_signals(supervisor.do_end):
            try:
                supervisor.run()
            except UserError as error:
                failure = error
            owning.close()
            path = finish_journal(plan.journal) if supervisor.begun else None
    if path is None:
        shutil.rmtree(plan.journal)
    if not plan.log.stat().st_size:
        plan.log.unlink()
    if failure:
        raise UserError(f"{failure}\nWhat was recorded is in {path}." if path else str(failure))
    return path


def _plan(
    folder: Path,
    reader: str,
    find_monitors: Callable[[], Sequence[Monitor]],
    script: Script | None,
    owning: contextlib.ExitStack,
) -> Plan:
    study, rig = load_study(folder), load_rig(folder)
    cases = load_cases(folder, study)
    trials = trials_for(study, cases, reader)
    sessions = folder / SESSIONS_FOLDER
    to_read = remaining(study, trials, read_history(sessions, reader).done, date.today())
    if not to_read:
        raise UserError(f"{reader} has no case to read today. See `readingroom status {folder}`.")
    require([*check_study(folder, [t.case for t in to_read]), check_disk(folder, len(to_read))])
    screen = tracked_screen(rig, find_monitors())
    fetch_recogniser(rig.speech)
    spoken = _speak(script)
    make_private_folder(sessions)
    with FileLock(sessions / ".start.lock", mode=0o600):
        # Again, as another session may have started or ended meanwhile.
        history = read_history(sessions, reader)
        started_at = datetime.now().astimezone()
        serial_count = min(len(to_read) + _SPARE_READINGS, _MOST_READINGS)
        info = SessionInfo(
            id=f"{reader}_{started_at:%Y%m%d-%H%M%S}_{secrets.token_hex(2)}",
            reader=reader,
            started_at=started_at,
            started_s=config.now_s(),
            study=study,
            rig=rig,
            screen=screen,
            image_root=path_from(sessions.resolve(), image_path(folder, study, "").resolve()),
            software={"python": platform.python_version()} | {n: version(n) for n in _LIBRARIES},
            simulated=("reader",) if script else (),
            reading_serials=free_serials(reader, history.taken_serials, serial_count),
        )
        journal = journals.create_journal(sessions, info)
        owning.enter_context(journals.lock(journal, "owner"))
    make_private_file(journal.with_suffix(".log"))
    return Plan(
        folder=folder.resolve(),
        journal=journal,
        info=info,
        rig=rig,
        key=sealed.new_key(),
        trials=tuple(trial for trial in to_read if trial.key not in history.done),
        trial_count=len(trials),
        seen_cases=frozenset(history.seen_cases),
        case_numbers={case.id: number for number, case in enumerate(cases, 1)},
        script=script,
        spoken=spoken,
    )


def require(checks: Sequence[Check]) -> None:
    if failed := [check for check in checks if check.status == "fail"]:
        raise UserError("\n".join(f"{check.message} {check.remedy}".strip() for check in failed))


def _speak(script: Script | None) -> dict[str, Sound]:
    if script is None or not script.spoken_texts:
        return {}
    from devices.speech.models import fetch_voice
    from devices.speech.voice import synthesise

    fetch_voice()
    return {text: synthesise(text, SOUND_RATE_HZ) for text in script.spoken_texts}


@contextlib.contextmanager
def on_stop_signals(stop: Callable[[], None]) -> Iterator[None]:
    before = {number: signal.signal(number, lambda *_: stop()) for number in STOP_SIGNALS}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
