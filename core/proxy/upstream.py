"""Where a request goes next. Pure: nothing here connects."""

import ipaddress
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from dopt.core.errors import DoptError

API = "https://api.openai.com/v1"
CHATGPT = "https://chatgpt.com/backend-api/codex"
_BACKEND = "/backend-api/codex"


@dataclass(frozen=True)
class Upstream:
    base_url: str = ""  # empty: OpenAI's, by the kind of login
    variables: dict[str, str] = field(default_factory=dict)  # for proxies and certificates, names in lower case

    def base(self, headers: Mapping[str, str]) -> str:
        """The login is read from each request, as it may change while Codex runs. A login's token is a JWT."""
        logged_in = "chatgpt-account-id" in headers or headers.get("authorization", "").startswith("Bearer eyJ")
        return self.base_url.rstrip("/") or (CHATGPT if logged_in else API)

    @property
    def likeness(self) -> str:
        """The end of our own URL. Codex picks features by its provider's host name, and by this one path."""
        url = urlsplit(self.base({"chatgpt-account-id": ""}))
        name = (url.hostname or "").encode("idna").decode().replace(":", "-")
        return f"/{name}{_BACKEND if url.path.endswith(_BACKEND) else '/v1'}"

    @property
    def certificates(self) -> str | None:
        return self.variables.get("codex_ca_certificate") or self.variables.get("ssl_cert_file")

    def proxy(self, url: str) -> str | None:
        """The network proxy that Codex itself would use."""
        parts = urlsplit(url)
        proxy = self.variables.get(f"{parts.scheme}_proxy") or self.variables.get("all_proxy")
        rules = [rule.strip() for rule in self.variables.get("no_proxy", "").lower().split(",")]
        if not proxy or any(_exempts(rule, parts.hostname or "") for rule in rules if rule):
            return None
        return proxy if "://" in proxy else f"http://{proxy}"

    def check(self) -> None:
        for url in (self.base_url,) if self.base_url else (API, CHATGPT):
            try:
                usable = urlsplit(url).scheme in ("http", "https") and urlsplit(url).hostname and self.likeness
            except ValueError:
                usable = False
            if not usable:
                raise DoptError("the provider's base_url is no http or https URL")
            if not (self.proxy(url) or "http").startswith("http"):
                raise DoptError("it reaches its provider through a SOCKS proxy")


def _exempts(rule: str, host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host) in ipaddress.ip_network(rule, strict=False)
    return rule == "*" or f".{host}".endswith(f".{rule.lstrip('.')}")
