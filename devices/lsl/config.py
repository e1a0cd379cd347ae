"""liblsl's settings, which hold for a whole process, and its clock."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence

import pylsl
from pylsl.lib import lib

lib.lsl_streaminfo_from_xml.restype = ctypes.c_void_p  # pylsl does not wrap this


def configure(peers: Sequence[str] = (), shared: bool = False) -> None:
    """Keep discovery on this machine, apart from `peers`. `shared` lets other hosts find us.

    Call this before any other use of LSL in a process: liblsl ignores it afterwards.
    """
    discovery = (
        "ResolveScope = link" if shared else "ResolveScope = machine\nListenAddress = 127.0.0.1"
    )
    pylsl.set_config_content(
        f"[ports]\nIPv6 = disable\n[multicast]\n{discovery}\n"
        f"[lab]\nKnownPeers = {{{', '.join(['127.0.0.1', *peers])}}}\n[log]\nlevel = -3\n"
    )


def stream_at(info_xml: str) -> pylsl.StreamInfo:
    """The stream that a description gives the address of, without a search."""
    return pylsl.StreamInfo(handle=lib.lsl_streaminfo_from_xml(info_xml.encode()))


def now_s() -> float:
    """The session's one clock. It is monotonic, so a change of the wall clock does nothing."""
    return float(pylsl.local_clock())
