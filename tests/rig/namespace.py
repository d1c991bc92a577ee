"""A network with nothing but loopback, which commands can be started in."""

import os
import socket
import subprocess
import sys

# Brings loopback up, hands a listening socket out, and keeps the namespace alive until its stdin closes.
_KEEPER = """
import fcntl, socket, struct, sys
fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 0x41))
line, listener = socket.socket(fileno=0), socket.create_server(("127.0.0.1", 0))
socket.send_fds(line, [b"."], [listener.fileno()])
line.recv(1)
"""


class Namespace:
    """Raises OSError where there are no namespaces. `enter` goes before a command; `listener` is bound inside."""

    def __init__(self):
        if sys.platform != "linux":
            raise OSError("only Linux has network namespaces")
        root = os.getuid() == 0
        self._line, theirs = socket.socketpair()
        with theirs:
            argv = ["unshare", "-n" if root else "-rn", sys.executable, "-IS", "-c", _KEEPER]
            self._keeper = subprocess.Popen(argv, stdin=theirs, stderr=subprocess.PIPE, text=True)
        _, handed, _, _ = socket.recv_fds(self._line, 1, 1)
        if not handed:
            raise OSError(self._keeper.communicate()[1].strip())
        self.listener = socket.socket(fileno=handed[0])
        self.enter = ["nsenter", "-t", str(self._keeper.pid), "-n", *([] if root else ["-U", "--preserve-credentials"])]

    def close(self):
        self._line.close()
        self._keeper.communicate()
