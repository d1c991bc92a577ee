"""Passes requests upstream and answers back, as they arrive. It logs no header, and keeps only routing cookies."""

import ssl
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import aiohttp
from aiohttp import web
from multidict import CIMultiDict, CIMultiDictProxy
from yarl import URL

from dopt.core.hosts.codex.proxy.request import CodexRequest
from dopt.core.hosts.codex.proxy.stream import FinishedCall, StreamedResponse, decoder
from dopt.core.hosts.codex.proxy.upstream import Route, Upstream

if TYPE_CHECKING:
    from dopt.core.hosts.codex.proxy.editor import Editor

CONNECT_S = 30
_REFUSED = (400, 422)  # the answers that an edit may have caused
_LOGIN = ("authorization", "chatgpt-account-id", "x-openai-fedramp", "user-agent", "originator")
# They send a ChatGPT user's requests to the same servers. Codex keeps them only for ChatGPT's own address, not ours.
_ROUTING_COOKIES = ("__oailb", "__cflb")
_ONE_HOP = frozenset(
    {"connection", "keep-alive", "proxy-authorization", "proxy-connection", "te", "trailer", "transfer-encoding"}
    | {"upgrade", "host", "expect"}
)


class _RoutingCookies(aiohttp.CookieJar):
    """In memory, for the run. Any other cookie may be a credential, and is not kept."""

    def __init__(self) -> None:
        super().__init__(unsafe=True, quote_cookie=False)  # `unsafe`: also for an upstream given by its IP address

    def update_cookies_from_headers(self, headers: Sequence[str], response_url: URL) -> None:
        wanted = [header for header in headers if header.partition("=")[0].strip() in _ROUTING_COOKIES]
        super().update_cookies_from_headers(wanted, response_url)


class Relay:
    """With no editor it changes nothing."""

    def __init__(self, upstream: Upstream, editor: "Editor | None") -> None:
        self._upstream, self._editor = upstream, editor
        self._routes: dict[str, Route] = {}  # by ChatGPT workspace
        self._trust: ssl.SSLContext | bool = True
        if upstream.certificates:
            self._trust = ssl.create_default_context()
            self._trust.load_verify_locations(upstream.certificates)
        elif sys.platform == "darwin":  # where Python does not read the system's certificates, as Codex does
            import truststore

            self._trust = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self._client = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_S),  # how long a model may think is the host's to say
            cookie_jar=_RoutingCookies(),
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
        try:
            route = (
                await self._route(asked.headers)
                if asked.method == "POST"
                else Route(self._upstream.base(asked.headers))
            )
            url, headers = route.base + tail, _passed(asked.headers, "content-length")
            headers.update(route.headers)

            async def send(data: bytes) -> aiohttp.ClientResponse:
                return await self._client.request(
                    asked.method,
                    URL(url, encoded=url.isascii()),
                    headers=headers,
                    data=aiohttp.BytesPayload(data) if data else None,
                    proxy=self._upstream.proxy(url),
                    ssl=self._trust,
                    allow_redirects=False,
                )

            async with await send(body) as answer:
                if request and self._editor and answer.status in _REFUSED:
                    async for fallback, other_body in self._editor.fallbacks(request):
                        async with await send(other_body) as other:
                            if other.ok:
                                self._editor.accepted(request, fallback)
                            if other.status not in _REFUSED:
                                return await self._send_back(asked, other, request)
                return await self._send_back(asked, answer, request)
        except (aiohttp.ClientError, OSError, ValueError) as error:  # its text may hold a URL, and so a credential
            expired = isinstance(error, aiohttp.ClientResponseError) and error.status == 401  # Codex then renews
            host = URL(self._upstream.base(asked.headers)).host
            return refusal(401 if expired else 502, f"dopt's proxy could not reach {host}: {type(error).__name__}")

    async def _route(self, headers: CIMultiDictProxy[str]) -> Route:
        """A workspace that must stay in one region does, or its request is not sent."""
        if (url := self._upstream.discovery(headers)) is None:
            return Route(self._upstream.base(headers))
        if (account := headers["chatgpt-account-id"]) not in self._routes:
            login = {name: headers[name] for name in _LOGIN if name in headers}
            async with self._client.get(
                url,
                headers=login,
                proxy=self._upstream.proxy(url),
                ssl=self._trust,
                allow_redirects=False,
                raise_for_status=True,
                timeout=aiohttp.ClientTimeout(CONNECT_S),
            ) as answer:
                self._routes[account] = self._upstream.route(await answer.json(content_type=None), account)
        return self._routes[account]

    async def _send_back(
        self, asked: web.BaseRequest, answer: aiohttp.ClientResponse, request: CodexRequest | None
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
        if request and self._editor:
            self._editor.limits_reported(request, answer.headers)
        return response

    async def _follow(
        self,
        request: CodexRequest,
        source: aiohttp.ClientResponse,
        decode: Callable[[bytes], bytes],
        response: web.StreamResponse,
    ) -> None:
        assert self._editor
        editor, answer, told = self._editor, StreamedResponse(), False

        async def send(parts: list[bytes | FinishedCall]) -> None:
            nonlocal told
            lines = [
                part if isinstance(part, bytes) else part.line_with(await editor.to_run(request, part.call))
                for part in parts
            ]
            if answer.ended and not told:  # before the host hears of it: it hangs up, and sends its next request
                told = True
                editor.answered(request, answer)
            await response.write(b"".join(lines))

        async for chunk in source.content.iter_any():
            await send(answer.feed(decode(chunk)))
        await send(answer.feed(b"", last=True))


def refusal(status: int, message: str) -> web.Response:
    return web.json_response({"error": {"message": message}}, status=status)


def _passed(headers: CIMultiDictProxy[str], *without: str) -> CIMultiDict[str]:
    return CIMultiDict((name, value) for name, value in headers.items() if name.lower() not in {*_ONE_HOP, *without})
