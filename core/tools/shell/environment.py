"""The variables that a shell starts with: never more than the host's own shell would get."""

import re
from collections.abc import Mapping

from dopt.core.hosts.registry import profile_of

# The keys that hosts reach their models with. A sidecar inherits them; a command has no need of them.
_PROVIDER = re.compile(
    r"(ANTHROPIC|CLAUDE|OPENAI|CODEX|DEEPSEEK|OPENCODE|OPENROUTER|AZURE_OPENAI|GEMINI|AWS_BEARER)_"
    r"(\w*_)?(KEY|TOKENS?_BEDROCK|TOKEN|SECRET|PASSWORD|HEADERS|DESCRIPTOR|CONTENT)"
)
_ANY_CREDENTIAL = re.compile(r"KEY|PASSWORD|SECRET|TOKEN|^DSH_")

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
            _PROVIDER.fullmatch(name) or (not profile_of(host).shell_has_credentials and _ANY_CREDENTIAL.search(name))
        )

    kept = {name: value for name, value in inherited.items() if not withheld(name.upper())}
    # git refuses to start if it is promised numbered settings whose keys are gone.
    if "GIT_CONFIG_KEY_0" not in kept:
        kept.pop("GIT_CONFIG_COUNT", None)
    return kept | _UNATTENDED
