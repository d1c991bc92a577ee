"""The hosts that have a module, each joined with what holds everywhere."""

import re
from dataclasses import dataclass
from functools import cache

from dopt.core.hosts import claude_code, codex, copilot_cli, dsh, general, mini_swe_agent, opencode, pi
from dopt.core.hosts.profile import Kind, Profile

PROFILES = {
    "claude-code": claude_code.PROFILE,
    "claude": claude_code.PROFILE,
    "codex": codex.PROFILE,
    "copilot-cli": copilot_cli.PROFILE,
    "dsh": dsh.PROFILE,
    "mini-swe-agent": mini_swe_agent.PROFILE,
    "opencode": opencode.PROFILE,
    "pi": pi.PROFILE,
}


@dataclass(frozen=True)
class Host:
    profile: Profile
    kinds: dict[str, Kind]
    heads: tuple[re.Pattern[str], ...]
    tails: tuple[re.Pattern[str], ...]
    failures: tuple[str, ...]


def host_named(name: str) -> Host:
    return _built(name if name in PROFILES else "")


@cache
def _built(name: str) -> Host:
    """An unknown host is often a fork or a front end of a known one, so it gets the names and wrappers of them all."""
    own = [PROFILES[name]] if name else list(PROFILES.values())
    profiles = [general.PROFILE, *own]
    return Host(
        own[0] if name else general.PROFILE,
        {tool: kind for profile in profiles for kind, tools in profile.tools.items() for tool in tools.split()},
        tuple(re.compile(head) for profile in profiles for head in profile.heads),
        tuple(re.compile(rf"(?:{tail})\n{{0,2}}\Z") for profile in profiles for tail in profile.tails),
        tuple(sign for profile in profiles for sign in profile.failures),
    )
