"""pi's tools and wrappers."""

from dopt.core.hosts.profile import Kind, Profile

PROFILE = Profile(
    name="pi",
    title="pi",
    least_version="1.12.0",
    ephemeral_flag="--no-session",
    resume_args={"": "--session {}"},
    cannot=("short_tail",),
    shell_has_credentials=True,
    core_tools="read bash powershell edit write grep find ls codemode tool_search",
    tools={Kind.INSTRUCTION: "tool_search"},
    tails=(
        r"\n\nCommand exited with code (?P<code>-?\d{1,10})",
        r"\n\nCommand (?:timed out|aborted).*",
        r"\n\n\[(?:Showing|\d+ more lines).*\]",
    ),
    failures=("Command timed out", "Command aborted"),
)
