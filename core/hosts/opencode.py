"""OpenCode's tools and wrappers. It reports no exit code."""

from dopt.core.hosts.dsh import READ_HEAD, READ_TAIL
from dopt.core.hosts.profile import Kind, Profile

PROFILE = Profile(
    tools={Kind.INSTRUCTION: "plan_enter plan_exit"},
    heads=(READ_HEAD, r"\.\.\.output truncated\.\.\.\n\nFull output saved to: .*\n\n"),
    tails=(READ_TAIL, r"\n\n<(?:bash|shell)_metadata>[^<]*</(?:bash|shell)_metadata>"),
)
