"""mini-swe-agent's wrapper."""

from dopt.core.hosts.profile import Profile

PROFILE = Profile(
    name="mini-swe-agent",
    title="mini-swe-agent",
    heads=(r"<returncode>(?P<code>-?\d{1,10})</returncode>\n(?:<warning>[^<]*</warning>\s*)?<output(?:_head)?>\n",),
    tails=(r"\n?</output(?:_tail)?>",),
)
