"""On a real file system with no byte left, originals can still be read and the store can be purged."""

import shutil
import subprocess
from pathlib import Path

import pytest

from dopt.core.base.markers import MARKER
from tests.harness import DOPT, Bridge, Harness, build_log
from tests.rig.hosts import unavailable


class SmallDisk:
    """DOPT_HOME as a tmpfs. It exists for the commands that begin with `enter`."""

    def __init__(self, holder, home):
        self.enter = ["nsenter", "-t", str(holder.pid), "-U", "-m", "--preserve-credentials"]
        self.path = Path(f"/proc/{holder.pid}/root{home}")

    def fill(self):
        with pytest.raises(OSError, match="No space"), (self.path / "filler").open("ab", buffering=0) as filler:
            while True:
                filler.write(bytes(1 << 16))

    def dopt(self, *args):
        done = subprocess.run([*self.enter, *DOPT, *args], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout


@pytest.fixture
def disk(request, dopt_home):
    if not shutil.which("nsenter") or subprocess.run(["unshare", "-rm", "true"]).returncode:
        unavailable("needs a mount namespace")
    dopt_home.mkdir()
    script = f'mount -t tmpfs -o size={request.param} none "$DOPT_HOME" && echo && cat'
    with subprocess.Popen(
        ["unshare", "-rm", "sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        holder.stdout.readline()
        yield SmallDisk(holder, dopt_home)


def store_results(process, count):
    event = {"event": "result", "session": "s", "tool": "Bash", "arguments": {"command": "make"}}
    return [process.handle(event | {"call_id": str(n), "text": build_log(n)}) for n in range(count)]


def assert_readable(agent, first):
    assert agent.ask("call", tool="recover", arguments={"id": first["id"]})["text"] == build_log(0)
    copied = {"file_path": "/repo/log.txt", "content": MARKER.search(first["text"])[0]}
    assert "deny" in agent.ask("check", tool="Write", arguments=copied)


@pytest.mark.parametrize(("disk", "ending"), [("1m", "killed"), ("20m", "killed"), ("20m", "clean")], indirect=["disk"])
def test_recover_the_guard_and_purge_work_on_a_full_disk(disk, ending, workspace):
    with Bridge(*disk.enter) as process:
        agent = Harness(process, workspace=str(workspace))
        agent.user("Why does the build fail?")
        first, *_ = store_results(process, 60)
        disk.fill()
        assert_readable(agent, first)
        if ending == "clean":
            (disk.path / "filler").unlink()
            process.process.stdin.close()
            process.process.wait()
            process.process.stdin = None
    (disk.path / "reserve").unlink(missing_ok=True)  # the error log's, which it gives up at the first failure
    disk.fill()
    with Bridge(*disk.enter) as process:
        agent = Harness(process, workspace=str(workspace))
        assert agent.tools == ["recover"]
        assert_readable(agent, first)
    disk.fill()
    assert disk.dopt("recover", first["id"]) == build_log(0)
    assert "deleted 1 sessions and 1 notes" in disk.dopt("purge", "--yes")
    assert sum(path.stat().st_size for path in disk.path.glob("store.db*")) < 150_000


@pytest.mark.parametrize("disk", ["20m"], indirect=True)
def test_purge_makes_room_for_a_running_agent(disk):
    with Bridge(*disk.enter) as process:
        agent = Harness(process)
        store_results(process, 100)
        agent.ask("end")
        running = Harness(process, "running")
        disk.fill()
        assert "kept 1 in use" in disk.dopt("purge", "--yes")
        assert len(running.shown(running.use("Bash", build_log(), command="make"))) < 5000
