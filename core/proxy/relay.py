"""Passes requests upstream and answers back, as their bytes arrive. It keeps and logs no header."""

import ssl
from collections.abc import Callable
from typing import TYPE_CHECKING

import aiohttp
from aiohttp import web
from multidict import CIMultiDict, CIMultiDictProxy
from yarl import URL

from dopt.core.proxy.request import Request
from dopt.core.proxy.stream import Answer, Suspect, decoder
from dopt.core.proxy.upstream import Upstream

if TYPE_CHECKING:
    from dopt.core.proxy.editor import Editor

CONNECT_S = 30
_ONE_HOP = frozenset(
    {"connection", "keep-alive", "proxy-authorization", "proxy-connection", "te", "trailer", "transfer-encoding"}
    | {"upgrade", "host", "expect"}
)


class Relay:
    """With no editor it changes nothing."""

    def __init__(self, upstream: Upstream, editor: "Editor | None") -> None:
        self._upstream, self._editor = upstream, editor
        self._trust: ssl.SSLContext | bool = True
        if upstream.certificates:
            self._trust = ssl.create_default_context()
            self._trust.load_verify_locations(upstream.certificates)
        self._client = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_S),  # how long a model may think is the host's to say
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=("Accept", "Accept-Encoding", "User-Agent", "Content-Type"),
            auto_decompress=False,
            max_field_size=1 << 20,
        )

    async def close(self) -> None:
        await self._client.close()

    async def forward(self, asked: web.BaseRequest, tail: str) -> web.StreamResponse:
        """`tail`: the path and query after the provider's base URL."""
        if "upgrade" in asked.headers:  # a WebSocket carries only what is new, so no history could be edited
            return refusal(426, "dopt's proxy speaks plain HTTP")
        body, request = await asked.content.read(), None
        if self._editor and asked.method == "POST" and tail.partition("?")[0] in ("/responses", "/responses/compact"):
            body, request = await self._editor.edit(asked.headers, body)
        url = self._upstream.base(asked.headers) + tail
        try:
            async with self._client.request(
                asked.method,
                URL(url, encoded=url.isascii()),
                headers=_passed(asked.headers, "content-length"),
                data=aiohttp.BytesPayload(body) if body else None,
                proxy=self._upstream.proxy(url),
                ssl=self._trust,
                allow_redirects=False,
            ) as answer:
                return await self._send_back(asked, answer, request)
        except (aiohttp.ClientError, OSError) as error:  # its text may hold a URL, and so a credential
            return refusal(502, f"dopt's proxy could not reach {URL(url).host}: {type(error).__name__}")

    async def _send_back(
        self, asked: web.BaseRequest, answer: aiohttp.ClientResponse, request: Request | None
    ) -> web.StreamResponse:
        followed = request and answer.status == 200 and request.body.get("stream")
        decode = decoder(answer.headers.get("content-encoding", "")) if followed else None
        headers = _passed(answer.headers, *(("content-length", "content-encoding") if decode else ()))
        response = web.StreamResponse(status=answer.status, reason=answer.reason, headers=headers)
        try:
            await response.prepare(asked)
            if request and decode:
                await self._follow(request, answer, decode, response)
            else:
                async for chunk in answer.content.iter_any():
                    await response.write(chunk)
            await response.write_eof()
        except Exception:  # a broken stream must look broken, so that the host asks again
            if asked.transport:
                asked.transport.close()
        return response

    async def _follow(
        self,
        request: Request,
        source: aiohttp.ClientResponse,
        decode: Callable[[bytes], bytes],
        response: web.StreamResponse,
    ) -> None:
        assert self._editor
        answer, told = Answer(), False
        try:
            while True:
                chunk = await source.content.readany()
                for part in answer.feed(plain) if (plain := decode(chunk) if chunk else b"") or not chunk else ():
                    if isinstance(part, Suspect):
                        part = part.stopped() if await self._editor.stops(request, part.call) else part.line
                    await response.write(part)
                if answer.ended and not told:  # with no wait since the write, so before the host's next request
                    told = True
                    self._editor.answered(request, answer)
                if not chunk:
                    return
        finally:
            if answer.ended and not told:
                self._editor.answered(request, answer)


def refusal(status: int, message: str) -> web.Response:
    return web.json_response({"error": {"message": message}}, status=status)


def _passed(headers: CIMultiDictProxy[str], *without: str) -> CIMultiDict[str]:
    return CIMultiDict((name, value) for name, value in headers.items() if name.lower() not in {*_ONE_HOP, *without})
