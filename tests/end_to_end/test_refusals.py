"""What is wrong is said before a session starts, and no trace of a session is left."""

import os

import pytest

from tests.support.studies import DICTATION_ONLY, make_study, readingroom, write_script


def remove_an_image(study, shared):
    (study / "images/case2.png").unlink()
    return "worklist.csv, row 3", "case2.png"


def cut_a_dicom_file_short(study, shared):
    whole = (shared / "data/images/RG1_J2KI.dcm").read_bytes()
    (study / "images/short.dcm").write_bytes(whole[: len(whole) // 2])
    with (study / "worklist.csv").open("a") as worklist:
        worklist.write("short,short.dcm\n")
    return "worklist.csv, row 4", "short.dcm"


def misspell_a_key(study, shared):
    replace(study / "study.toml", "phase =", "phaze =")
    return "study.toml", "phaze", "phase"


def leave_the_screen_unmeasured(study, shared):
    replace(study / "rig.toml", "confirmed = true", "confirmed = false")
    return "rig.toml", "confirmed = true"


def name_an_absent_microphone(study, shared):
    replace(study / "rig.toml", 'driver = "synthetic"', 'device = "PowerMic 9"')
    return "No microphone", "PowerMic 9", "Plug it in"


def replace(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


@pytest.mark.parametrize(
    "spoil",
    [
        remove_an_image,
        cut_a_dicom_file_short,
        misspell_a_key,
        leave_the_screen_unmeasured,
        name_an_absent_microphone,
    ],
)
def test_check_and_record_both_name_the_place_and_the_cause(tmp_path, shared, spoil):
    study = make_study(tmp_path, study=DICTATION_ONLY)
    expected = spoil(study, shared)
    record = ("record", study, "--reader", "r1", "--script", write_script(study))
    for command in (("check", study), record):
        error = readingroom(*command, status=1).stderr
        assert all(part in error for part in expected), error
    assert not list(study.glob("sessions/r1*"))


def test_a_good_rig_passes_and_stand_ins_are_named(tmp_path, xvfb, virtual_microphone):
    study = make_study(tmp_path, microphone={"driver": "microphone"})
    report = readingroom("check", study, env=xvfb() | virtual_microphone.env).stdout
    assert "1920 × 1080 px" in report
    assert "not real gaze" in report
    assert "gives only silence" in report


def test_study_only_lists_the_cases_and_opens_no_device(tmp_path):
    study = make_study(tmp_path, tracker={"driver": "no such driver"})
    lines = readingroom("check", study, "--study-only").stdout.splitlines()
    assert lines[:2] == ["case1\tcase1.png", "case2\tcase2.png"]


def test_with_no_display_a_person_cannot_be_recorded(tmp_path):
    env = os.environ | {"QT_QPA_PLATFORM": "xcb", "DISPLAY": ""}
    error = readingroom("record", make_study(tmp_path), "--reader", "r1", env=env, status=1).stderr
    assert "No window can be opened" in error
