"""Where a request goes next. Pure: nothing here connects."""

import ipaddress
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from dopt.core.base.errors import DoptError

API = "https://api.openai.com/v1"
CHATGPT = "https://chatgpt.com/backend-api/codex"
ACCOUNTS = "https://chatgpt.com/backend-api"
_BACKEND = "/backend-api/codex"


@dataclass(frozen=True)
class Route:
    base: str
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Upstream:
    base_url: str = ""  # empty: OpenAI's, by the kind of login
    accounts_url: str = ""  # Codex's `chatgpt_base_url`
    variables: dict[str, str] = field(default_factory=dict)  # for proxies and certificates, names in lower case

    def base(self, headers: Mapping[str, str]) -> str:
        """The login is read from each request, as it may change while Codex runs. A login's token is a JWT."""
        logged_in = "chatgpt-account-id" in headers or headers.get("authorization", "").startswith("Bearer eyJ")
        return self.base_url.rstrip("/") or (CHATGPT if logged_in else API)

    def discovery(self, headers: Mapping[str, str]) -> str | None:
        """Where to ask which region serves a ChatGPT workspace. Codex heeds that only for its usual URL."""
        if self.base(headers) != CHATGPT or "chatgpt-account-id" not in headers:
            return None
        base = (self.accounts_url or ACCOUNTS).rstrip("/")
        return f"{base}/wham/accounts/check" if "/backend-api" in base else f"{base}/api/codex/accounts/check"

    def route(self, discovered: Any, account: str) -> Route:
        """From the answer to `discovery`. A workspace that it does not mention has no constraint."""
        accounts = discovered.get("accounts") if isinstance(discovered, dict) else None
        listed = accounts if isinstance(accounts, list) else ()
        own = next((each for each in listed if isinstance(each, dict) and each.get("id") == account), {})
        origin, region = str(own.get("workspace_backend_origin")), own.get("account_routing_override")
        url = urlsplit(origin if origin.startswith("https://") else self.accounts_url or ACCOUNTS)
        headers = {} if region in (None, "NO_CONSTRAINT") else {"x-openai-account-routing-override": str(region)}
        return Route(f"{url.scheme}://{url.netloc}{_BACKEND}", headers)

    @property
    def path_prefix(self) -> str:
        """The path of our own URL, made to look like the provider's.

        Codex picks features by its provider's host name, and by this one path.
        """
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
                usable = urlsplit(url).scheme in ("http", "https") and urlsplit(url).hostname and self.path_prefix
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
