"""Started by the supervisor. It tells its pid on stdout, and then reads its settings and listening socket on stdin."""

import json
import os
import socket
import sys

from dopt.core.hosts.codex.proxy.server import run
from dopt.core.hosts.codex.proxy.settings import ProxySettings

if __name__ == "__main__":
    print(os.getpid(), flush=True)
    settings, shared = json.loads(sys.stdin.buffer.read())
    if sys.platform == "win32":
        run(socket.fromshare(bytes.fromhex(shared)), ProxySettings(**settings))
    else:
        run(socket.socket(fileno=shared), ProxySettings(**settings))
    os._exit(0)  # a thread that hangs must not keep the process
