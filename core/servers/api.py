"""The HTTP API: the verbs, for other programs of the same user on the same machine."""

import asyncio
import hmac
import ipaddress
import json
import secrets
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from aiohttp import web

from dopt.core.base.errors import DoptError
from dopt.core.base.home import home, write_private
from dopt.core.config.file import load_config
from dopt.core.store.database import Store, StoreError
from dopt.core.verbs import savings, stats
from dopt.core.verbs.line import run_line
from dopt.core.verbs.scope import Scope
from dopt.core.verbs.status import status

Json = dict[str, Any]
MAX_BODY_BYTES = 64 << 10
_NAMES = ("127.0.0.1", "localhost")


def token_path() -> Path:
    return home() / "api-token"


def load_token() -> str:
    """The same from run to run, unless others may have read it."""
    path = token_path()
    if not (path.is_file() and path.read_bytes().strip()) or path.stat().st_mode & 0o077:
        write_private(path, secrets.token_urlsafe(32).encode())
    return path.read_text(encoding="utf-8-sig", errors="replace").strip()


def refusal(peer: str, port: int, host: str, origin: str | None) -> str | None:
    """Why a request is refused, if it is. Host and Origin are checked because a web page can reach loopback."""
    own = [f"{name}:{port}" for name in _NAMES]
    if not peer or not ipaddress.ip_address(peer).is_loopback:
        return "only this machine may connect"
    if host.lower() not in own:
        return f"Host must be {own[0]} or {own[1]}"
    if origin is not None and origin.lower() not in [f"http://{each}" for each in own]:
        return "requests from web pages are refused"
    return None


def handler(store: Store, folder: str, token: str) -> Callable[[web.BaseRequest], Awaitable[web.Response]]:
    async def answer(request: web.BaseRequest) -> web.Response:
        port = request.transport.get_extra_info("sockname")[1] if request.transport else 0
        headers = request.headers
        if reason := refusal(request.remote or "", port, headers.get("Host", ""), headers.get("Origin")):
            return _error(403, reason)
        scheme, _, given = headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not hmac.compare_digest(
            given.strip().encode(errors="replace"), token.encode()
        ):
            return _error(
                401, "send `Authorization: Bearer` with the token in api-token", {"WWW-Authenticate": "Bearer"}
            )
        if (methods := _ROUTES.get(request.path)) is None:
            return _error(404, f"no such path; there are: {', '.join(_ROUTES)}")
        if request.method not in methods:
            return _error(405, f"{request.path} takes {' or '.join(methods)}", {"Allow": ", ".join(methods)})
        if (raw := await _read(request)) is None:
            return _error(413, f"a body has at most {MAX_BODY_BYTES} bytes")

        def run() -> Json:
            body = _parsed(raw) if request.method == "POST" else {}
            session = _field(body, "session", str, request.query.get("session"))
            return methods[request.method](Scope(store, load_config(), folder, session), body)

        try:
            reply = await asyncio.to_thread(run)
        except DoptError as error:
            return _error(503 if isinstance(error, StoreError) else 400, str(error))
        return _reply(400 if reply.get("is_error") else 200, reply)

    return answer


def _api(scope: Scope, body: Json) -> Json:
    if body.get("action") == "state":
        return status(scope).data
    if body.get("action") != "invoke":
        raise DoptError('`action` must be "state" or "invoke"')
    if (line := _field(body, "input", str)) is None:
        raise DoptError('`input` is missing: give a command, such as "level 3"')
    answer = run_line(scope, line)
    reply = {"text": answer.text, "data": answer.data, "is_error": answer.is_error}
    return reply | ({"error": answer.text} if answer.is_error else {})


def _stats(scope: Scope, _body: Json) -> Json:
    return stats.stats(scope).data


def _reset(scope: Scope, body: Json) -> Json:
    if body.get("reset") is not True:
        raise DoptError('send {"reset": true} to clear the all-time figures')
    _stats(scope, body)  # a wrong session is refused before anything is cleared
    stats.reset(scope, confirmed=True)
    return _stats(scope, body)


def _modes(scope: Scope, _body: Json) -> Json:
    return savings.modes(scope).data


def _switch(scope: Scope, body: Json) -> Json:
    switches, depth = _field(body, "modes", dict, {}), _field(body, "depth", str)
    if body.keys() - {"modes", "depth", "session"} or not (switches or depth is not None):
        raise DoptError('send `modes`, such as {"elide": false}, or `depth`, or both')
    with scope.store.transaction():  # one bad name, and nothing changes
        for name, on in switches.items():
            if not (name.strip() and isinstance(on, bool)):
                raise DoptError(f"a mode needs a name, and true or false; {name!r} has {json.dumps(on)}")
            savings.modes(scope, name, on)
        savings.depth(scope, depth)
    return _modes(scope, body)


_ROUTES: dict[str, dict[str, Callable[[Scope, Json], Json]]] = {
    "/api": {"POST": _api},
    "/stats": {"GET": _stats, "POST": _reset},
    "/modes": {"GET": _modes, "POST": _switch},
}


async def _read(request: web.BaseRequest) -> bytes | None:
    """None past the limit, of which no more is read."""
    if (request.content_length or 0) > MAX_BODY_BYTES:
        return None
    try:
        await request.content.readexactly(MAX_BODY_BYTES + 1)
    except asyncio.IncompleteReadError as whole:
        return whole.partial
    return None


def _parsed(raw: bytes) -> Json:
    try:
        body = json.loads(raw)
    except (ValueError, RecursionError) as error:
        raise DoptError(f"the body is not JSON: {error}") from None
    if not isinstance(body, dict):
        raise DoptError("the body must be a JSON object")
    return body


def _field(body: Json, name: str, kind: type, default: Any = None) -> Any:
    if body.get(name) is None:
        return default
    if not isinstance(body[name], kind):
        raise DoptError(f"`{name}` must be {'a string' if kind is str else 'an object'}")
    return body[name]


def _error(code: int, message: str, headers: dict[str, str] | None = None) -> web.Response:
    return _reply(code, {"error": message}, headers)


def _reply(code: int, body: Json, headers: dict[str, str] | None = None) -> web.Response:
    return web.json_response(body, status=code, headers={"Cache-Control": "no-store", **(headers or {})})
