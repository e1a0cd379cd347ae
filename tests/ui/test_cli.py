import os
import re
import subprocess
import sys
from importlib.metadata import version

import pytest

from tests.support.studies import COMMAND, make_study, readingroom
from ui.cli import ORDER_OF_WORK, main


def test_the_version_is_the_package_s(capsys):
    assert main(["--version"]) == 0
    assert capsys.readouterr().out == f"readingroom {version('readingroom')}\n"


def test_with_no_display_the_commands_are_listed_in_the_order_of_work():
    shown = readingroom(env=os.environ | {"QT_QPA_PLATFORM": "offscreen"}).stdout
    names = re.findall(r"^    (\w+)", shown, re.MULTILINE)
    assert names.index("init") < names.index("check") < names.index("record") < names.index("qa")
    assert set(names) <= {name.rstrip("_") for name in ORDER_OF_WORK}


def test_help_loads_no_large_library():
    code = "import sys, ui.cli; ui.cli.build_parser(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pandas", "pydantic", "PyQt6", "h5py", "tqdm"} & set(loaded)


def test_text_that_the_terminal_cannot_show_is_replaced(tmp_path):
    study = make_study(tmp_path, study={"name": "Łódź"})
    done = readingroom("status", study, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert done.stdout.startswith("??d?: 2 cases")


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_closed_pipe_is_quiet(unbuffered):
    read_end, write_end = os.pipe()
    os.close(read_end)
    for flag in ("--help", "--version"):
        env = os.environ | {"PYTHONUNBUFFERED": unbuffered}
        done = subprocess.run([*COMMAND, flag], stdout=write_end, stderr=subprocess.PIPE, env=env)
        assert done.stderr == b""
        assert done.returncode in (0, 141)
    os.close(write_end)
