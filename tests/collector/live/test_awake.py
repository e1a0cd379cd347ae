import os
import shutil
import subprocess
import sys

import pytest

HOLD = """
import sys
from collector.live.awake import screen_kept_awake
with screen_kept_awake():
    sys.stdin.read()
"""


def holding(bus):
    env = os.environ | {"DBUS_SESSION_BUS_ADDRESS": bus}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([sys.executable, "-c", HOLD], env=env, **pipes)


@pytest.mark.skipif(not shutil.which("dbus-daemon"), reason="needs dbus-daemon")
def test_the_desktop_is_asked_to_keep_the_screen_on(tmp_path):
    from jeepney import HeaderFields, MessageType, message_bus, new_method_return
    from jeepney.io.blocking import open_dbus_connection

    command = ["dbus-daemon", "--session", "--print-address", f"--address=unix:dir={tmp_path}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as daemon:
        try:
            address = daemon.stdout.readline().strip()
            with open_dbus_connection(address) as desktop:
                desktop.send_and_get_reply(message_bus.RequestName("org.freedesktop.ScreenSaver"))
                holder, call = holding(address), desktop.receive(timeout=120)
                while call.header.message_type != MessageType.method_call:
                    call = desktop.receive(timeout=120)
                desktop.send(new_method_return(call, "u", (1,)))
                assert call.header.fields[HeaderFields.member] == "Inhibit"
                # This desktop never answers again, which must not hold up the end.
                assert holder.communicate(timeout=120) == (b"", b"")
        finally:
            daemon.kill()


def test_nothing_is_said_where_there_is_no_desktop(tmp_path):
    holder = holding(f"unix:path={tmp_path}/none")
    with pytest.raises(subprocess.TimeoutExpired):
        holder.wait(2)
    assert (*holder.communicate(timeout=120), holder.returncode) == (b"", b"", 0)
