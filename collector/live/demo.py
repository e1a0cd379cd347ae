"""Makes the demo's study: a public chest radiograph, and a rig that needs no hardware."""

from __future__ import annotations

import shutil
from importlib import resources
from pathlib import Path

import tomlkit

from collector.live.preflight import Monitor
from collector.sources.new_study import init_study
from collector.store.find import SESSIONS_FOLDER
from protocols.errors import UserError
from protocols.load import RIG_FILE, STUDY_FILE, load_toml
from protocols.script import Script

_MARK = "# Made by `readingroom demo`. The screen's lengths are made up, as no eye is tracked.\n"
_SCREEN_DIAGONAL_MM = 686
_BASELINE_S = 3
_IMAGES = {"chest-1.dcm": "RG1_UNCR.dcm", "chest-2.dcm": "RG1_UNCI.dcm"}
"""One radiograph from NEMA's test set, as pydicom-data ships it with and without lossy coding."""


def make_demo_study(folder: Path, monitor: Monitor, scripted: bool) -> tuple[str, Script | None]:
    """Returns a reader who has not read it yet, and their script. Earlier demos are kept."""
    rig = folder / RIG_FILE
    if not (rig.is_file() and rig.read_text(encoding="utf-8").startswith(_MARK)):
        if any((folder / name).exists() for name in (STUDY_FILE, RIG_FILE, "images")):
            raise UserError(f"{folder} holds a study that is not a demo. Choose another --out.")
        _write_study(folder)
    rig.write_text(_rig_text(monitor, scripted), encoding="utf-8")
    taken = {path.name.partition("_")[0] for path in (folder / SESSIONS_FOLDER).glob("demo*")}
    reader = next(name for n in range(len(taken) + 1) if (name := f"demo{n + 1}") not in taken)
    return reader, load_toml(folder / "script.toml", Script) if scripted else None


def _write_study(folder: Path) -> None:
    (folder / "images").mkdir(parents=True)
    for name, source in _IMAGES.items():
        with resources.as_file(resources.files("data_store") / "data" / source) as file:
            shutil.copyfile(file, folder / "images" / name)
    init_study(folder, folder / "images")
    study = tomlkit.parse((folder / STUDY_FILE).read_text(encoding="utf-8"))
    study["images_deidentified"] = True
    opening = study["opening"]
    assert isinstance(opening, list)
    for step in opening:
        if step["kind"] == "pupil_baseline":
            step["duration_s"] = _BASELINE_S
    (folder / STUDY_FILE).write_text(study.as_string(), encoding="utf-8")
    script = resources.files("collector.live") / "demo_scripts" / "reflacx.toml"
    (folder / "script.toml").write_bytes(script.read_bytes())


def _rig_text(monitor: Monitor, scripted: bool) -> str:
    mm_per_px = _SCREEN_DIAGONAL_MM / (monitor.width_px**2 + monitor.height_px**2) ** 0.5
    screen = {
        "width_mm": round(monitor.width_px * mm_per_px),
        "height_mm": round(monitor.height_px * mm_per_px),
        "distance_mm": 650,
        "confirmed": True,
    }
    tracker = {"driver": "simulated" if scripted else "mouse"}
    microphone = {"driver": "synthetic" if scripted else "microphone"}
    return _MARK + tomlkit.dumps({"screen": screen, "tracker": tracker, "microphone": microphone})
