import contextlib
import socket
import threading
from random import Random
from xml.etree import ElementTree

import numpy as np
import pytest

from devices.recordings.formats import read_recording
from devices.trackers import gazepoint
from protocols.errors import UserError
from tests.support.damage import damaged
from tests.support.trackers import (
    FIVE_TARGETS,
    SCREEN,
    CancelledError,
    NotingStage,
    collect,
    opened,
    positions,
    wait_until,
)

RECORDS = "".join(
    f'<REC CNT="{n}" TIME="{n / 150:.5f}" LPOGX="0.25" LPOGY="0.5" LPOGV="1" RPOGX="0" RPOGY="0" '
    'RPOGV="0" LPMM="4" LPMMV="1" LEYEX="-0.0315" LEYEZ="0.6" LPUPILV="1" USER="a<b&c" />\r\n'
    for n in range(40)
).encode()


class Control:
    """A server of the Open Gaze API for one client, whose writes end in mid-line."""

    def __init__(self, data=RECORDS, rate="150", calibration=None, refused="", hang_up=False):
        self.data, self.rate, self.calibration = data, rate, calibration
        self.refused, self.hang_up = refused, hang_up
        self.settings, self.points = {}, []
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self):
        with self.listener, self.listener.accept()[0] as client, contextlib.suppress(OSError):
            for line in client.makefile("rb"):
                assert line.endswith(b"\r\n")
                request = ElementTree.fromstring(line).attrib
                reply = self.reply(request.pop("ID"), request)
                for at in range(0, len(reply), 1021):
                    client.sendall(reply[at : at + 1021])
                if self.hang_up and "ENABLE_SEND_DATA" in self.settings:
                    return

    def reply(self, name, values):
        self.settings[name] = values
        if name == self.refused:
            return f'<NACK ID="{name}" />\r\n'.encode()
        if name == "PRODUCT_ID":
            return f'<ACK ID="{name}" VALUE="GP3HD" RATE="{self.rate}" />\r\n'.encode()
        if name == "CALIBRATE_ADDPOINT":
            self.points.append(values)
        more = self.data if name == "ENABLE_SEND_DATA" else b""
        if name == "CALIBRATE_START" and values["STATE"] == "1":
            more = self.calibration or self.calibrate()
        return f'<ACK ID="{name}" />\r\n'.encode() + more

    def calibrate(self):
        steps = "".join(
            f'<CAL ID="{step}" PT="{n}" CALX="{point["X"]}" CALY="{point["Y"]}" />\r\n'
            for n, point in enumerate(self.points, 1)
            for step in ("CALIB_START_PT", "CALIB_RESULT_PT")
        )
        return f'{steps}<CAL ID="CALIB_RESULT" LV1="1" />\r\n'.encode()


def test_records_become_samples():
    with opened("gazepoint", port=Control().port) as (tracker, info):
        samples = collect(tracker, 40)
    assert (info.model, info.rate_hz, info.pupil_units) == ("Gazepoint GP3HD", 150, "mm²")
    assert samples["counter"].tolist() == list(range(40))
    assert (positions(samples) == (480, 540)).all()
    assert np.isnan(positions(samples, "right")).all()
    head = samples[["left_pupil_area", "head_x_mm", "distance_mm"]][0].tolist()
    assert head == pytest.approx((4 * np.pi, 0, 600))


def test_a_real_trackers_traffic_gives_its_records_and_its_calibration(shared):
    path = shared / "data/vendor/gazepoint/opengaze_wire.txt"
    wire = path.read_bytes()
    calibration = b"".join(line for line in wire.splitlines(True) if b"CALIB" in line)
    control, stage = Control(wire, rate="", calibration=calibration), NotingStage()
    with opened("gazepoint", port=control.port) as (tracker, info):
        samples = collect(tracker, 312)
        assert b"LX5=0.15049" in tracker.calibrate(FIVE_TARGETS, stage)
    assert info.rate_hz == pytest.approx(61, abs=1)
    assert samples.tobytes() == read_recording(path).samples_on(SCREEN.rect_px).tobytes()
    assert stage.shown == [(960, 540), (1632, 162), (1632, 918), (288, 918), (288, 162)]


def test_it_calibrates_on_our_targets_with_its_own_window_hidden():
    control, stage = Control(), NotingStage()
    with opened("gazepoint", port=control.port) as (tracker, _):
        tracker.calibrate(FIVE_TARGETS, stage)
    assert stage.shown == FIVE_TARGETS
    assert control.settings["CALIBRATE_SHOW"] == {"STATE": "0"}


def test_cancelling_stops_the_trackers_calibration():
    control = Control()
    with opened("gazepoint", port=control.port) as (tracker, _):
        with pytest.raises(CancelledError):
            tracker.calibrate(FIVE_TARGETS, NotingStage(cancel_at=1))
        wait_until(lambda: control.settings["CALIBRATE_START"] == {"STATE": "0"})


def test_a_calibration_that_saw_no_eye_is_an_error():
    control = Control(calibration=b'<CAL ID="CALIB_RESULT" LV1="0" RV1="0" />\r\n')
    with (
        opened("gazepoint", port=control.port) as (tracker, _),
        pytest.raises(UserError, match="did not see your eyes"),
    ):
        tracker.calibrate(FIVE_TARGETS, NotingStage())


def test_a_server_that_goes_gives_its_last_samples_and_then_a_remedy():
    with opened("gazepoint", port=Control(hang_up=True).port) as (tracker, _):
        assert len(collect(tracker, 40)) == 40
        with pytest.raises(UserError, match=r"closed the connection.*Start Gazepoint"):
            collect(tracker, 1)


def test_an_absent_server_gets_a_remedy():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        port = unused.getsockname()[1]
        with pytest.raises(UserError, match="Start Gazepoint"), opened("gazepoint", port=port):
            pass


@pytest.mark.parametrize(
    ("server", "words"),
    [
        ({"data": b""}, "sends no gaze"),
        ({"data": b"x" * 4_000_000}, "does not speak"),
        ({"refused": "ENABLE_SEND_TIME"}, "refused ENABLE_SEND_TIME"),
        ({"rate": "1000000"}, "outside the limits"),
    ],
)
def test_a_server_that_cannot_be_used_says_why(monkeypatch, server, words):
    monkeypatch.setattr(gazepoint, "TIMEOUT_S", 1 if words == "sends no gaze" else 10)
    with pytest.raises(UserError, match=words), opened("gazepoint", port=Control(**server).port):
        pass


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_damaged_traffic_gives_sound_samples_and_a_clear_end():
    random, chunks = Random(0), []
    for _ in range(60):
        control = Control(damaged(RECORDS, random), rate="", hang_up=True)
        with contextlib.suppress(UserError), opened("gazepoint", port=control.port) as (tracker, _):
            while True:
                chunks.append(collect(tracker, 1))
    samples = np.concatenate(chunks)
    assert len(samples) > 1000
    assert np.isfinite(samples["device_time_s"]).all()
    assert not np.isinf(positions(samples)).any()
