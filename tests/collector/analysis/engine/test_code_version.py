import shutil
from pathlib import Path

import pytest

from collector.analysis.engine import jobs


@pytest.mark.parametrize(
    "name", ["protocols/lesions.py", "protocols/presets/search.toml", "devices/speech/edits.py"]
)
def test_kept_results_go_with_any_change_to_what_they_depend_on(tmp_path, monkeypatch, name):
    root = Path(jobs.__file__).parents[3]
    for package in ("protocols", "devices", "collector"):
        shutil.copytree(root / package, tmp_path / package, ignore=lambda *_: ["__pycache__"])
    here = jobs.code_version()
    monkeypatch.setattr(jobs, "__file__", str(tmp_path / Path(jobs.__file__).relative_to(root)))
    assert jobs.code_version.__wrapped__() == here
    with (tmp_path / name).open("a") as file:
        file.write("# changed\n")
    assert jobs.code_version.__wrapped__() != here
