"""Whether a host is too old for dopt."""

import json
import re
import subprocess
from contextlib import suppress
from pathlib import Path

from dopt.core.attach.shims import direct_argv
from dopt.core.base.home import home, write_private
from dopt.core.hosts.registry import profile_of

_LIMIT_S = 5
_VERSION = re.compile(r"\d+\.\d+\.\d+")


def why_too_old(host: str, executable: str) -> str | None:
    """None if it is new enough, or does not tell its version."""
    profile = profile_of(host)
    if not profile.least_version or (version := _version_of(executable)) is None:
        return None
    if _numbers(version) >= _numbers(profile.least_version):
        return None
    return f"{profile.title} {version} is too old: dopt needs {profile.least_version} or newer"


def why_too_old_cached(host: str, executable: str) -> str | None:
    """A host may take half a second to tell its version, so one that has passed is not asked until its file changes."""
    path, status = home() / "versions" / f"{host}.json", Path(executable).stat()
    key = json.dumps([executable, status.st_ino, status.st_ctime_ns, profile_of(host).least_version]).encode()
    with suppress(OSError):
        if path.read_bytes() == key:
            return None
    reason = why_too_old(host, executable)
    if reason is None:
        with suppress(OSError):
            write_private(path, key)
    return reason


def _version_of(executable: str) -> str | None:
    argv = direct_argv([executable, "--version"])
    try:
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=_LIMIT_S, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    # From the last line: a version manager may print its own first. A build from source is numbered 0.0.0.
    found = _VERSION.search(done.stdout.decode(errors="replace").strip().rpartition("\n")[2])
    return found[0] if found and found[0] != "0.0.0" else None


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]
