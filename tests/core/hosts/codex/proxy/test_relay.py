import asyncio
import gzip
import json
import shutil
import socket
import ssl
import subprocess
import sys

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from yarl import URL

from dopt.core.base.zstd import zstd
from dopt.core.hosts.codex.proxy import peer, upstream
from tests.core.hosts.codex.proxy.stage import LOG, body_of, events, exchange, opening


async def test_with_nothing_to_change_the_upstream_gets_the_same_bytes_and_headers(stage):
    stage.dopt("modes all off")
    raw = body_of([*opening(), *exchange("c1", LOG)], unheard_of={"n": 10**25, "x": 1.10})
    async with stage.post(raw, authorization="Bearer made-up", x_new="kept") as response:
        assert await response.read() == events()
    got = stage.received[0]
    assert got.raw == raw
    arrived, sent = (
        {name.lower(): value for name, value in each.headers.items()} for each in (got, response.request_info)
    )
    assert arrived | {"host": ""} == sent | {"host": ""}


async def test_routing_cookies_go_back_to_the_upstream_and_no_other_cookie_does(stage):
    given = iter([["__oailb=a/b+c==; Path=/", "__cflb=1; Path=/", "login=secret; Path=/"], ["__cflb=2; Path=/"], []])

    async def answer(_):
        return web.Response(body=events(), headers=[("set-cookie", each) for each in next(given)])

    stage.answer = answer
    await stage.send(opening())
    await stage.send(opening())
    await stage.send(opening(), cookie="own=kept")
    assert [dict(each.cookies) for each in stage.received] == [
        {},
        {"__oailb": "a/b+c==", "__cflb": "1"},
        {"__oailb": "a/b+c==", "__cflb": "2", "own": "kept"},
    ]
    assert "__oailb=a/b+c==" in stage.received[1].headers["cookie"]


async def test_a_slow_stream_is_passed_on_as_it_arrives(stage):
    heard = asyncio.Event()

    async def slowly(request):
        response = web.StreamResponse()
        await response.prepare(request)
        await response.write(b'data: {"type":"response.created"}\n\n')
        await heard.wait()
        await response.write(events())
        return response

    stage.answer = slowly
    async with asyncio.timeout(20), stage.post(body_of(opening())) as response:
        assert await response.content.readuntil(b"\n\n") == b'data: {"type":"response.created"}\n\n'
        heard.set()
        assert await response.content.read() == events()


async def test_a_429_keeps_its_status_headers_and_body_and_the_retry_is_the_same(stage):
    async def busy(_):
        return web.Response(status=429, body=b"slow down", headers=[("retry-after", "7"), ("x-a", "1"), ("x-a", "2")])

    stage.dopt("level 2")
    stage.answer = busy
    for _ in range(2):
        async with stage.post(body_of([*opening(), *exchange("c1", LOG)])) as response:
            assert (response.status, await response.read()) == (429, b"slow down")
            assert response.headers["retry-after"] == "7" and response.headers.getall("x-a") == ["1", "2"]
    assert stage.received[0].raw == stage.received[1].raw and b"dopt protocol 2" in stage.received[0].raw
    assert stage.dopt("stats")["session"]["results"] == 1


@pytest.mark.parametrize(
    ("coding", "pack", "unpack"),
    [
        ("zstd", lambda data: zstd.compress(data[:20]) + zstd.compress(data[20:]), zstd.decompress),
        ("gzip", gzip.compress, gzip.decompress),
    ],
)
async def test_compressed_bodies_and_streams_are_understood(stage, coding, pack, unpack):
    async def packed(_):
        return web.Response(body=pack(events()), headers={"content-encoding": coding})

    stage.answer = packed
    raw = pack(body_of([*opening(), *exchange("c1", LOG)]))
    async with stage.post(raw, content_encoding=coding) as response:
        assert await response.read() == events() and "content-encoding" not in response.headers
    assert b"[dopt:" in unpack(stage.received[0].raw)
    stage.dopt("modes all off")
    raw = pack(body_of([*opening(), *exchange("c2", LOG)]))
    async with stage.post(raw, thread="t2", content_encoding=coding):
        assert stage.received[1].raw == raw


@pytest.mark.parametrize(
    ("raw", "headers"),
    [
        (b"not json", {}),
        (b"[]", {}),
        (b'{"input": "text"}', {}),
        (b'{"input": [1], "tools": [2]}', {}),
        (b'{"input": [{"type": 5}], "tools": [2]}', {}),
        (b"[" * 100_000, {}),
        (b"not zstd", {"content_encoding": "zstd"}),
        (b"\x0b\x02", {"content_encoding": "br"}),
        (body_of(exchange("c1", LOG), previous_response_id="resp_1"), {}),
        (body_of([*opening(), *exchange("c1", LOG)]), {"x_openai_subagent": "guardian"}),
    ],
    ids=lambda value: str(value)[:20],
)
async def test_what_it_does_not_understand_goes_unchanged(stage, raw, headers):
    async with stage.post(raw, **headers) as response:
        assert response.status == 200
    assert stage.received[0].raw == raw


async def test_unknown_paths_and_fields_pass(stage):
    async def moved(_):
        return web.Response(status=307, headers={"location": "/elsewhere"})

    async with stage.post(body_of([*opening(), {"type": "novel", "x": [1]}, *exchange("c1", LOG)], new={"a": None})):
        sent = json.loads(stage.received[0].raw)
    assert sent["new"] == {"a": None} and {"type": "novel", "x": [1]} in sent["input"]
    stage.answer = moved
    url = URL(f"{stage.url}/files/a%2Fb?q=%20x&v=1", encoded=True)
    async with stage.client.put(url, data=b"\0\xff", allow_redirects=False) as response:
        assert response.status == 307
    got = stage.received[-1]
    assert (got.method, got.raw_path, got.raw) == ("PUT", "/v1/files/a%2Fb?q=%20x&v=1", b"\0\xff")


async def test_a_websocket_is_turned_down_so_that_codex_falls_back(stage):
    with pytest.raises(aiohttp.WSServerHandshakeError) as refused:
        await stage.client.ws_connect(f"{stage.url}/responses")
    assert refused.value.status == 426 and not stage.received


async def test_a_broken_stream_stays_broken_and_a_hang_up_reaches_the_upstream(stage):
    left = asyncio.Event()

    async def unfinished(request):
        response = web.StreamResponse()
        await response.prepare(request)
        await response.write(b"data: {}\n\n")
        if len(stage.received) == 1:
            request.transport.close()
            return response
        try:
            await asyncio.sleep(60)
        finally:
            left.set()

    stage.answer = unfinished
    with pytest.raises(aiohttp.ClientPayloadError):
        await stage.send(opening())
    async with stage.post(body_of(opening())) as response:
        response.close()
    await asyncio.wait_for(left.wait(), 20)


async def test_an_unreachable_upstream_is_a_502_without_its_url(stage):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        await stage.start(base_url=f"http://127.0.0.1:{deaf.getsockname()[1]}/SECRET/v1")
        async with stage.post(body_of(opening())) as response:
            assert response.status == 502 and "SECRET" not in await response.text() + stage.url


async def test_it_goes_through_the_users_network_proxy(stage):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        provider = f"http://127.0.0.1:{deaf.getsockname()[1]}/v1"
        await stage.start(base_url=provider, variables={"http_proxy": stage.upstream})
        await stage.send(opening())
    assert stage.received[0].raw_path == f"{provider}/responses"


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
async def test_an_https_upstream_is_verified_against_the_users_certificates(stage, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    make = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*make.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate, key)
    server = RawTestServer(stage.answer)
    await server.start_server(ssl=context)
    for variables, status in (({}, 502), ({"codex_ca_certificate": str(certificate)}, 200)):
        await stage.start(base_url=f"https://127.0.0.1:{server.port}/v1", variables=variables)
        async with stage.post(body_of(opening())) as response:
            assert response.status == status
    await server.close()


async def test_a_workspace_keeps_its_region_and_is_not_sent_without_it(stage, monkeypatch):
    statuses = [401, 500, 200]

    async def backend(request):
        if request.method == "POST":
            return web.Response(body=events())
        return web.json_response({"accounts": [{"id": "a1", "account_routing_override": "us"}]}, status=statuses.pop(0))

    monkeypatch.setattr(upstream, "CHATGPT", f"{stage.upstream}/backend-api/codex")
    stage.answer = backend
    await stage.start(base_url=upstream.CHATGPT, accounts_url=f"{stage.upstream}/backend-api/")
    for status in (401, 502, 200, 200):
        async with stage.post(body_of(opening()), chatgpt_account_id="a1", authorization="Bearer x") as response:
            assert response.status == status
    assert [each.method for each in stage.received] == ["GET"] * 3 + ["POST"] * 2
    assert stage.received[0].path == "/backend-api/wham/accounts/check"
    assert stage.received[-1].headers["x-openai-account-routing-override"] == "us"


@pytest.mark.parametrize("platform", [sys.platform, "another"])
async def test_only_the_host_may_use_it(stage, monkeypatch, platform):
    monkeypatch.setattr(peer, "sys", type("Sys", (), {"platform": platform}))
    code = (
        "import http.client as h, sys; c = h.HTTPConnection(sys.argv[1]); c.request('GET', sys.argv[2]);"
        "print(c.getresponse().status)"
    )
    for path in (f"{URL(stage.url).path}/models", "/mcp"):
        child = await asyncio.create_subprocess_exec(sys.executable, "-c", code, stage.origin[7:], path, stdout=-1)
        assert (await child.communicate())[0].strip() == b"403"
    assert not stage.received and not (stage.folder / "attached").exists()
    await stage.send(opening())
    assert (stage.folder / "attached").exists()
