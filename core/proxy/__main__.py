"""Started by the supervisor, which writes the orders and the listening socket to stdin."""

import json
import os
import socket
import sys

from dopt.core.proxy.orders import Orders
from dopt.core.proxy.server import run

if __name__ == "__main__":
    orders, shared = json.loads(sys.stdin.buffer.read())
    if sys.platform == "win32":
        run(socket.fromshare(bytes.fromhex(shared)), Orders(**orders))
    else:
        run(socket.socket(fileno=shared), Orders(**orders))
    os._exit(0)  # a thread that hangs must not keep the process
