"""The process between dopt and a shell. When either of them ends, however it ends, this one kills all that is left.

Run as `python -m dopt.core.tools.shell.keeper DIRECTORY ARGV...`. Its stdin and stdout are the shell's. Its stderr is
the reading end of a pipe that only dopt holds, so the end of that pipe means that dopt has closed the shell or died.
"""

import os
import signal
import subprocess
import sys
import threading

CHANNEL = "DOPT_CHANNEL"  # if set, commands come by the handle that it names, and the shell's stdin is empty
_PR_SET_CHILD_SUBREAPER = 36


def main(directory: str, argv: list[str]) -> None:
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # a daemon that detaches becomes our child
    try:
        shell = _start(directory, argv)
    except OSError as error:
        os.write(1, str(error).encode(errors="replace"))
        os._exit(127)
    done, codes = threading.Event(), []

    def watch_shell() -> None:
        codes.append(_wait(shell))
        done.set()

    def watch_dopt() -> None:
        try:
            os.read(2, 1)
        finally:
            done.set()

    signal.signal(signal.SIGTERM, lambda *_: done.set())
    for watch in (watch_shell, watch_dopt):
        threading.Thread(target=watch, daemon=True).start()
    done.wait()
    from dopt.core.tools.shell.trees import kill_tree  # psutil would delay the shell's start

    kill_tree(os.getpid(), shell.pid)
    code = codes[0] if codes else 1
    os._exit(code if code >= 0 else 128 - code)


def _start(directory: str, argv: list[str]) -> subprocess.Popen[bytes]:
    stdin = None
    if CHANNEL in os.environ:
        stdin, handle = subprocess.DEVNULL, os.dup(0)
        os.set_inheritable(handle, True)
        if sys.platform == "win32":
            import msvcrt

            handle = msvcrt.get_osfhandle(handle)
        os.environ[CHANNEL] = str(handle)
    # A session of its own has no terminal to ask for a password on, and `kill 0` there spares the keeper.
    return subprocess.Popen(argv, cwd=directory, stdin=stdin, stderr=1, close_fds=False, start_new_session=True)


def _wait(shell: subprocess.Popen[bytes]) -> int:
    if sys.platform == "win32":
        return shell.wait()
    while True:  # adopted daemons must be reaped too
        pid, status = os.wait()
        if pid == shell.pid:
            return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
