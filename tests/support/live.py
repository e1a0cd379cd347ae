"""A sitting that runs in the background while a test watches it, or interferes."""

import contextlib
import subprocess
import time

import psutil

from collector.store.journal import open_journal
from protocols.events import StepStarted
from tests.support.studies import COMMAND


def wait_for(condition, what, within_s=180):
    deadline_s = time.monotonic() + within_s
    while not (result := condition()):
        assert time.monotonic() < deadline_s, f"waited in vain for {what}"
        time.sleep(0.05)
    return result


class Recording:
    def __init__(self, folder, process):
        self.folder, self.process = folder, process

    def events(self, kind):
        assert self.process.poll() is None, self.process.communicate()[0]
        for journal in self.folder.glob("sessions/*.journal"):
            with open_journal(journal) as opened:
                return [event for event in opened.events() if isinstance(event, kind)]
        return []

    def wait_for_step(self, kind, number=1):
        def reached():
            return [e for e in self.events(StepStarted) if e.step_kind == kind][number - 1 :]

        return wait_for(reached, f"{kind} {number}")[0]

    def finish(self, status=0):
        """Returns what it printed."""
        output = self.process.communicate(timeout=400)[0]
        logs = "".join(log.read_text() for log in self.folder.glob("sessions/*.log"))
        assert self.process.returncode == status, output + logs
        assert "Traceback" not in output + logs, output + logs
        return output


@contextlib.contextmanager
def recording(folder, *arguments, reader="r1", env=None):
    process = subprocess.Popen(
        [*COMMAND, "record", str(folder), "--reader", reader, *map(str, arguments)],
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    try:
        yield Recording(folder, process)
    finally:
        if process.poll() is None:
            for child in psutil.Process(process.pid).children(recursive=True):
                with contextlib.suppress(psutil.NoSuchProcess):
                    child.kill()
            process.kill()
        process.wait()
