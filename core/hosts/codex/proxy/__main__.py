"""Started by the supervisor, which writes the orders and the listening socket to stdin."""

import json
import os
import socket
import sys

from dopt.core.hosts.codex.proxy.server import run
from dopt.core.hosts.codex.proxy.settings import ProxySettings

if __name__ == "__main__":
    orders, shared = json.loads(sys.stdin.buffer.read())
    if sys.platform == "win32":
        run(socket.fromshare(bytes.fromhex(shared)), ProxySettings(**orders))
    else:
        run(socket.socket(fileno=shared), ProxySettings(**orders))
    os._exit(0)  # a thread that hangs must not keep the process
