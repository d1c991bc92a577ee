"""GitHub Copilot CLI's tools and wrappers."""

from dopt.core.hosts.profile import Kind, Profile

PROFILE = Profile(
    name="copilot-cli",
    title="GitHub Copilot CLI",
    tools={Kind.SHELL: "read_bash write_bash read_powershell write_powershell", Kind.AGENT: "read_agent"},
    heads=(r"Output too large to read at once.*\n",),
    tails=(r"\n?<exited with exit code (?P<code>-?\d{1,10})>",),
    running=(r"<command with shellId: ([\w-]+) is still running",),
)
