import json
import socket
import subprocess
import sys
from http.client import HTTPConnection

import pytest
from aiohttp import ClientSession, web

from dopt.core.config.model import Config
from dopt.core.engine.engine import Engine
from dopt.core.servers import api

TOKEN = {"Authorization": "Bearer made-up"}


@pytest.fixture
async def ask(store, workspace):
    runner = web.ServerRunner(web.Server(api.handler(store, str(workspace), "made-up")))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    async with ClientSession(f"http://127.0.0.1:{runner.addresses[0][1]}") as client:

        async def send(method, path, body=None, headers=TOKEN):
            data = json.dumps(body) if isinstance(body, dict | list) else body
            async with client.request(method, path, data=data, headers=headers) as response:
                send.headers = response.headers
                return response.status, await response.json()

        send.port = runner.addresses[0][1]
        yield send
    await runner.cleanup()


async def test_it_steers_a_session_and_resets_only_all_time(ask, store, workspace):
    engine = Engine(store, Config())
    engine.handle({"event": "start", "session": "s1", "workspace": str(workspace)})
    engine.handle({"event": "result", "session": "s1", "call_id": "c", "text": "ok"})
    status, reply = await ask("POST", "/api", {"action": "invoke", "input": "level 3"})
    assert (status, reply["data"]["level"], reply["is_error"]) == (200, 3, False) and "tier 3" in reply["text"]
    assert "dopt protocol 3" in engine.handle({"event": "step", "session": "s1"})["inject"]
    state = (await ask("POST", "/api", {"action": "state"}))[1]
    assert (state["session"], state["level"], state["rearm"]) == ("s1", 3, 0)
    assert (await ask("POST", "/stats", {"reset": True, "session": "nonesuch"}))[0] == 400
    assert (await ask("GET", "/stats?session=s1"))[1]["all_time"]["results"] == 1
    figures = (await ask("POST", "/stats", {"reset": True}))[1]
    assert (figures["session"]["results"], figures["all_time"]["results"]) == (1, 0)


async def test_modes_and_depth_are_set_together(ask):
    status, reply = await ask("POST", "/modes", {"modes": {"elide": False, "lossless": False}, "depth": "deep"})
    assert status == 200 and reply == (await ask("GET", "/modes"))[1] and reply["depth"] == "deep"
    off = {mode["name"] for mode in reply["modes"] if not mode["on"]}
    assert off == {"elide", "terminal", "columns", "json", "cache", "defer", "warm", "polls"}


@pytest.mark.parametrize(
    ("path", "body", "cause"),
    [
        ("/api", b"{", "not JSON"),
        ("/api", b"\xff\xfe\x00", "not JSON"),
        ("/api", b"[" * 60_000, "not JSON"),
        ("/api", b"", "not JSON"),
        ("/api", [], "object"),
        ("/api", {"action": "dance"}, "action"),
        ("/api", {"action": "invoke"}, "input"),
        ("/api", {"action": "invoke", "input": 3}, "input"),
        ("/api", {"action": "invoke", "input": "dance"}, "no command"),
        ("/api", {"action": "state", "session": "\ud800"}, "no session"),
        ("/stats", {"reset": "yes"}, "reset"),
        ("/modes", {}, "modes"),
        ("/modes", {"modes": ["elide"]}, "modes"),
        ("/modes", {"modes": {"": False}}, "name"),
        ("/modes", {"modes": {"elide": "no"}}, "true or false"),
        ("/modes", {"modes": {"elide": False, "dance": False}}, "no mode"),
        ("/modes", {"modes": {"elide": False}, "depth": "bottomless"}, "no depth"),
    ],
    ids=lambda value: ascii(value)[:30],
)
async def test_a_bad_body_mode_or_depth_is_a_400_that_changes_nothing(ask, path, body, cause):
    status, reply = await ask("POST", path, body)
    assert status == 400 and cause in reply["error"]
    assert all(mode["on"] for mode in (await ask("GET", "/modes"))[1]["modes"])


@pytest.mark.parametrize(
    "foreign",
    [
        {"Host": "site.example"},
        {"Host": "127.0.0.1:1"},
        {"Origin": "https://site.example"},
        {"Origin": "null"},
        {"Origin": "http://localhost:1"},
    ],
)
async def test_a_foreign_host_or_origin_is_a_403_even_with_the_token(ask, foreign):
    assert (await ask("GET", "/stats", headers=TOKEN | foreign))[0] == 403
    own = {"Host": f"localhost:{ask.port}", "Origin": f"http://localhost:{ask.port}"}
    assert (await ask("GET", "/stats", headers=TOKEN | own))[0] == 200


@pytest.mark.parametrize(("peer", "refused"), [("192.0.2.1", True), ("", True), ("127.0.0.1", False)])
def test_a_foreign_peer_is_refused(peer, refused):
    assert bool(api.refusal(peer, 80, "127.0.0.1:80", None)) is refused


@pytest.mark.parametrize("given", [None, "Bearer", "Bearer wrong", "Basic made-up", "Bearer é"])
async def test_without_the_token_it_is_a_401(ask, given):
    assert (await ask("GET", "/stats", headers={"Authorization": given} if given else {}))[0] == 401


@pytest.mark.parametrize(
    ("method", "path", "allowed"),
    [("GET", "/api", "POST"), ("PUT", "/stats", "GET, POST"), ("OPTIONS", "/modes", "GET, POST")],
)
async def test_a_wrong_method_is_a_405(ask, method, path, allowed):
    assert (await ask(method, path))[0] == 405 and ask.headers["Allow"] == allowed


async def test_an_unknown_path_is_a_404(ask):
    assert (await ask("GET", "/"))[0] == 404


async def test_a_body_past_the_limit_is_a_413_with_or_without_a_length(ask):
    async def chunks():
        yield full
        yield b" "

    full = b'{"action": "state"}'.ljust(api.MAX_BODY_BYTES)
    assert [(await ask("POST", "/api", body))[0] for body in (full, full + b" ", chunks())] == [200, 413, 413]


async def test_a_broken_store_is_a_503(ask, dopt_home):
    dopt_home.mkdir()
    (dopt_home / "store.db").write_text("not a database" * 100)
    assert (await ask("GET", "/stats"))[0] == 503


def test_a_token_that_others_could_read_is_replaced():
    first = api.load_token()
    assert api.load_token() == first and api.token_path().stat().st_mode & 0o777 == 0o600
    api.token_path().chmod(0o644)
    assert api.load_token() != first


def test_the_command_serves_on_loopback_and_names_a_taken_port(workspace):
    serve = [sys.executable, "-m", "dopt.core", "serve", "--port"]
    with subprocess.Popen([*serve, "0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            connection = HTTPConnection(server.stdout.readline().strip().removeprefix("http://"))
            connection.request("GET", "/modes", headers={"Authorization": f"Bearer {api.token_path().read_text()}"})
            assert connection.host == "127.0.0.1" and json.load(connection.getresponse())["depth"] == "standard"
            connection.close()
        finally:
            server.terminate()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = subprocess.run([*serve, str(taken.getsockname()[1])], capture_output=True, text=True)
    assert done.returncode == 1 and "in use" in done.stderr
