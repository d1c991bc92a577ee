"""The variables that a shell starts with: never more than the host's own shell would get."""

import re
from collections.abc import Mapping

from dopt.core.hosts.registry import profile_of, profiles

# The keys that hosts reach their models with. A sidecar inherits them; a command has no need of them.
_KEY_PREFIXES = ["ANTHROPIC", "OPENAI", "DEEPSEEK", "OPENROUTER", "AZURE_OPENAI", "GEMINI", "AWS_BEARER"]
_KEY_PREFIXES += [profile.key_prefix for profile in profiles().values() if profile.key_prefix]
_MODEL_KEY = re.compile(
    rf"({'|'.join(_KEY_PREFIXES)})_(\w*_)?(KEY|TOKENS?_BEDROCK|TOKEN|SECRET|PASSWORD|HEADERS|DESCRIPTOR|CONTENT)"
)
_PRIVATE = [f"^{profile.private_prefix}_" for profile in profiles().values() if profile.private_prefix]
_ANY_CREDENTIAL = re.compile("|".join(["KEY", "PASSWORD", "SECRET", "TOKEN", *_PRIVATE]))

_UNATTENDED = {
    "TERM": "dumb",
    "NO_COLOR": "1",
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "GH_PAGER": "cat",
    "MANPAGER": "cat",
    "EDITOR": "false",
    "VISUAL": "false",
    "GIT_EDITOR": "true",  # keeps a message that is there already, as for a merge; an empty one aborts a commit
    "GIT_SEQUENCE_EDITOR": "true",
    "GIT_TERMINAL_PROMPT": "0",
    "PYTHONUNBUFFERED": "1",  # else a script that times out has printed nothing
}


def environment(inherited: Mapping[str, str], host: str) -> dict[str, str]:
    """A host that is not known gets the strictest treatment."""

    def withheld(name: str) -> bool:
        if name.startswith("DOPT_"):
            return name != "DOPT_HOME"
        return bool(
            _MODEL_KEY.fullmatch(name) or (not profile_of(host).shell_has_credentials and _ANY_CREDENTIAL.search(name))
        )

    kept = {name: value for name, value in inherited.items() if not withheld(name.upper())}
    # git refuses to start if GIT_CONFIG_COUNT is set but the GIT_CONFIG_KEY_n variables were removed.
    if "GIT_CONFIG_KEY_0" not in kept:
        kept.pop("GIT_CONFIG_COUNT", None)
    return kept | _UNATTENDED
