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

from collector.live.awake import screen_kept_awake
from collector.live.history import free_serials, read_history
from collector.live.jobs import jobs
from collector.live.past_readings import READ_AGAIN
from collector.live.plan import Plan
from collector.live.preflight import Monitor, check_disk, tracked_screen
from collector.live.process import Link
from collector.live.study_checks import check_study
from collector.live.supervisor import Supervisor
from collector.store import journal as journals
from collector.store.find import SESSIONS_FOLDER
from collector.store.keeper import reserve_room
from collector.store.private import make_private_file, make_private_folder
from collector.store.recovery import finish_journal, owning, start_lock
from devices.lsl import config, sealed
from devices.speech.models import fetch_recogniser
from protocols.assignment import check_reader_id, remaining, trials_for
from protocols.checks import Check
from protocols.errors import UserError
from protocols.lifetime import STOP_SIGNALS
from protocols.load import image_path, load_cases, load_rig, load_study, path_from
from protocols.rig import Rig
from protocols.samples import Sound
from protocols.script import Script
from protocols.session import SessionInfo
from protocols.streams import SOUND_RATE_HZ
from protocols.study import Study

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
    reader, rig = check_reader_id(reader_id), load_rig(folder)
    study = load_study(folder)
    chosen = jobs(rig, viewer, study.dictates)
    with contextlib.ExitStack() as held:
        # These import while we check.
        started = {r: Link(job, f"{r}-1") for r, job in chosen.items() if job.needed_to_begin}
        for link in started.values():
            held.callback(link.end)
        unless_begun = held.enter_context(contextlib.ExitStack())
        plan = _plan(folder, study, rig, reader, find_monitors, script, say, held, unless_begun)
        supervisor = Supervisor(plan, chosen, say, started)
        failures = []
        with on_stop_signals(supervisor.do_end), screen_kept_awake():
            try:
                supervisor.run()
            except UserError as error:
                failures.append(str(error))
            finally:
                if supervisor.begun:
                    unless_begun.pop_all()
            try:
                path = finish_journal(plan.journal, say) if supervisor.begun else None
            except UserError as error:
                raise UserError("\n".join([*failures, str(error)])) from None
            held.close()
    if failures:
        raise UserError(f"{failures[0]}\nWhat was recorded is in {path}." if path else failures[0])
    return path


def _remove_if_empty(log: Path) -> None:
    with contextlib.suppress(OSError):  # its folder may have gone
        if not log.stat().st_size:
            log.unlink()


def _plan(
    folder: Path,
    study: Study,
    rig: Rig,
    reader: str,
    find_monitors: Callable[[], Sequence[Monitor]],
    script: Script | None,
    say: Callable[[str], None],
    held: contextlib.ExitStack,
    unless_begun: contextlib.ExitStack,
) -> Plan:
    cases = load_cases(folder, study)
    trials = trials_for(study, cases, reader)
    sessions = folder.absolute() / SESSIONS_FOLDER
    require([check_disk(folder, 1)])
    make_private_folder(sessions)
    with start_lock(sessions):
        history = read_history(folder, reader)
        for error in history.unreadable:
            say(f"{error} {READ_AGAIN}")
        to_read = remaining(study, trials, history.done, date.today())
        if not to_read:
            raise UserError(
                f"{reader} has no case to read today. See `readingroom status {folder}`."
            )
        wanted = [trial.case for trial in to_read]
        require([*check_study(folder, wanted), check_disk(folder, len(to_read))])
        screen = tracked_screen(rig, find_monitors())
        if study.dictates:
            fetch_recogniser(rig.speech)
        spoken = _speak(script)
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
            reading_serials=free_serials(reader, history, serial_count),
        )
        journal = journals.path_for(sessions, info)
        unless_begun.callback(shutil.rmtree, journal, ignore_errors=True)
        journals.create_journal(sessions, info)
        held.enter_context(owning(journal))
    reserve_room(journal)
    held.callback(_remove_if_empty, journal.with_suffix(".log"))
    make_private_file(journal.with_suffix(".log"))
    return Plan(
        folder=folder.resolve(),
        journal=journal,
        info=info,
        rig=rig,
        key=sealed.new_key(),
        trials=tuple(to_read),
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
