"""A host's profile, joined with what holds for every host, and with its patterns compiled."""

import re
from dataclasses import dataclass
from functools import lru_cache

from dopt.core.calls import common_tools
from dopt.core.hosts.profile import Kind, Profile
from dopt.core.hosts.registry import canonical_name, profiles


@dataclass(frozen=True)
class HostPatterns:
    profile: Profile
    kinds: dict[str, Kind]  # by the tool's name in lower case
    heads: tuple[re.Pattern[str], ...]
    tails: tuple[re.Pattern[str], ...]
    failures: tuple[str, ...]
    running: tuple[re.Pattern[str], ...]
    handles: tuple[re.Pattern[str], ...]
    users_words: tuple[re.Pattern[str], ...]


@lru_cache(maxsize=32)
def patterns_of(host: str) -> HostPatterns:
    """An unknown host is often a fork or a front end of a known one, so it gets the names and wrappers of them all."""
    own = profiles().get(canonical_name(host))
    joined = [common_tools.PROFILE, *([own] if own else profiles().values())]
    return HostPatterns(
        own or common_tools.PROFILE,
        {tool: kind for profile in joined for kind, tools in profile.tools.items() for tool in tools.split()},
        tuple(re.compile(head) for profile in joined for head in profile.heads),
        tuple(re.compile(rf"(?:{tail})\n{{0,2}}\Z") for profile in joined for tail in profile.tails),
        tuple(sign for profile in joined for sign in profile.failures),
        tuple(re.compile(sign) for profile in joined for sign in profile.running),
        tuple(re.compile(sign) for profile in joined for sign in profile.handles),
        tuple(re.compile(sign) for profile in joined for sign in profile.users_words),
    )
