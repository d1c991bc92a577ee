"""Lets in the launched Codex and no other process, not even a command that it runs.

A secret could not do this: arguments are open to other users, and variables to the agent's commands.
"""

import os
import socket
import struct
import sys
from contextlib import suppress
from pathlib import Path

import psutil

Address = tuple[str, int]
_SOCK_DIAG, _BY_FAMILY, _ANY = 4, 20, 0xFFFFFFFF  # from linux/sock_diag.h


class PeerCheck:
    """The first descendant of the launcher to connect is the host: nothing that a model asks for has run by then."""

    def __init__(self, launcher: int, record: Path) -> None:
        self._launcher, self._record = launcher, record
        self.host: psutil.Process | None = None
        with suppress(OSError, ValueError, psutil.Error):  # the record outlasts a restart of the proxy
            self.host = psutil.Process(int(record.read_text()))

    def admits(self, peer: Address, own: Address) -> bool:
        if self.host and _connected(self.host, peer, own):
            return True
        if self.host and self.host.is_running():
            return False
        with suppress(psutil.Error):
            for process in psutil.Process(self._launcher).children(recursive=True):
                if _connected(process, peer, own):
                    self.host = process
                    with suppress(OSError):
                        self._record.write_text(str(process.pid))
                    return True
        return False


def _connected(process: psutil.Process, peer: Address, own: Address) -> bool:
    """Codex connects anew for each request. psutil's way takes longer than all else that the proxy adds to one."""
    with suppress(OSError, struct.error):
        if sys.platform == "linux":
            return _holds(process.pid, _inode(peer, own))
    with suppress(psutil.Error):
        return any((each.laddr, each.raddr) == (peer, own) for each in process.net_connections("tcp4"))
    return False


def _inode(peer: Address, own: Address) -> int:
    """Of the socket at the peer's end."""
    ends = struct.pack("!HH16s16s", peer[1], own[1], socket.inet_aton(peer[0]), socket.inet_aton(own[0]))
    query = struct.pack("=BBxxI", socket.AF_INET, socket.IPPROTO_TCP, _ANY) + ends + struct.pack("=III", 0, _ANY, _ANY)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _SOCK_DIAG) as kernel:
        kernel.send(struct.pack("=IHHII", 16 + len(query), _BY_FAMILY, 1, 0, 0) + query)
        reply = kernel.recv(8192)
    if struct.unpack_from("=H", reply, 4)[0] != _BY_FAMILY:
        raise OSError("the kernel did not name the socket")
    return int(struct.unpack_from("=I", reply, 84)[0])


def _holds(pid: int, inode: int) -> bool:
    folder, wanted = f"/proc/{pid}/fd", f"socket:[{inode}]"
    for name in reversed(os.listdir(folder)):  # noqa: PTH208 (paths cost more than the check)
        with suppress(FileNotFoundError):
            if os.readlink(f"{folder}/{name}") == wanted:  # noqa: PTH115
                return True
    return False
