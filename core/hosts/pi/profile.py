"""pi's wrappers."""

from dopt.core.hosts.profile import Profile

PROFILE = Profile(
    name="pi",
    title="pi",
    tails=(
        r"\n\nCommand exited with code (?P<code>-?\d{1,10})",
        r"\n\nCommand (?:timed out|aborted).*",
        r"\n\n\[(?:Showing|\d+ more lines).*\]",
    ),
    failures=("Command timed out", "Command aborted"),
)
