"""LSL streams that only holders of the session's key can read or write to.

liblsl's data ports listen on every interface, so each packet is one encrypted, authenticated
sample. A publisher keeps its recent packets and can send them again, which lets a subscriber that
starts late, or is restarted, miss nothing.
"""

from __future__ import annotations

import contextlib
import ctypes
import struct
import threading
from collections import deque
from collections.abc import Callable
from xml.etree import ElementTree

import pylsl
from nacl.exceptions import CryptoError
from nacl.secret import SecretBox
from nacl.utils import random
from pylsl.lib import lib

from protocols.streams import Packet

BACKLOG_S = 60.0
_BUFFER_HUNDREDS = 400  # liblsl's unit for an irregular stream is 100 samples
_CONNECT_TIMEOUT_S = 10.0
_HEAD = struct.Struct("<24sqd32s")
_REWIND = "rewind"

# Streams are joined by address. A search takes half a second, and a stranger could answer it.
_info_from_xml = lib.lsl_streaminfo_from_xml
_info_from_xml.restype = ctypes.c_void_p


def new_key() -> bytes:
    return random(SecretBox.KEY_SIZE)


class Publisher:
    def __init__(self, source: str, key: bytes) -> None:
        self.source = source
        self.sent = 0
        self._box = SecretBox(key)
        self._backlog: deque[tuple[float, bytes]] = deque()
        self._latest_s = 0.0
        self._lock = threading.Lock()
        # The metadata is public, so it names nobody. No source id: we reconnect by ourselves.
        info = pylsl.StreamInfo("readingroom", "Sealed", 1, pylsl.IRREGULAR_RATE, "string", "")
        self._outlet = pylsl.StreamOutlet(info, max_buffered=_BUFFER_HUNDREDS)
        self.address = _on_loopback(self._outlet.get_info().as_xml())

    def send(self, kind: str, payload: bytes, time_s: float) -> None:
        with self._lock:
            self._latest_s = max(self._latest_s, time_s)
            sealed = self._seal(self.sent, kind, payload)
            self.sent += 1
            self._backlog.append((self._latest_s, sealed))
            while self._backlog[0][0] < self._latest_s - BACKLOG_S:
                self._backlog.popleft()
            self._outlet.push_sample([sealed], self._latest_s)

    def rewind(self) -> None:
        """Send the backlog again. A new subscriber starts here; the others skip what they have."""
        with self._lock:
            self._outlet.push_sample([self._seal(-1, _REWIND, b"")])
            for time_s, sealed in self._backlog:
                self._outlet.push_sample([sealed], time_s)

    def _seal(self, number: int, kind: str, payload: bytes) -> bytes:
        head = _HEAD.pack(self.source.encode(), number, self._latest_s, kind.encode())
        return bytes(self._box.encrypt(head + payload))


class Subscriber:
    """Hands over a publisher's packets, once and in order, on a thread of its own.

    Nothing is handed over until the publisher's next `rewind`.
    """

    def __init__(self, address: str, key: bytes, deliver: Callable[[Packet], None]) -> None:
        info = pylsl.StreamInfo(handle=_info_from_xml(address.encode()))
        self._inlet = pylsl.StreamInlet(info, _BUFFER_HUNDREDS, recover=False, as_numpy=True)
        with contextlib.suppress(pylsl.util.LostError):  # its publisher has died meanwhile
            self._inlet.open_stream(_CONNECT_TIMEOUT_S)
        self._box = SecretBox(key)
        self._deliver = deliver
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._pull, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _pull(self) -> None:
        rewound, latest = False, -1
        with contextlib.suppress(pylsl.util.LostError):
            while not self._closing.is_set():
                sample, _ = self._inlet.pull_sample(timeout=0.1)
                packet = None if sample is None else self._open(sample[0])
                if packet is None:
                    continue
                if packet.kind == _REWIND:
                    rewound = True
                elif rewound and packet.number > latest:
                    latest = packet.number
                    self._deliver(packet)

    def _open(self, sealed: bytes) -> Packet | None:
        try:
            plain = self._box.decrypt(sealed)
        except CryptoError:
            return None
        source, number, time_s, kind = _HEAD.unpack_from(plain)
        return Packet(_text(source), number, time_s, _text(kind), plain[_HEAD.size :])


def _text(padded: bytes) -> str:
    return padded.rstrip(b"\0").decode()


def _on_loopback(info_xml: str) -> str:
    info = ElementTree.fromstring(info_xml)
    for address in info.iter("v4address"):
        address.text = "127.0.0.1"
    return ElementTree.tostring(info, encoding="unicode")
