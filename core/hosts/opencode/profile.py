"""OpenCode's tools and wrappers. It reports no exit code."""

from dopt.core.hosts.profile import TAGGED_READ_HEAD, TAGGED_READ_TAIL, Kind, Profile

PROFILE = Profile(
    name="opencode",
    title="OpenCode",
    resume_args={"": "--session {}"},
    least_version="1.14.34",
    cannot=("short_tail",),
    key_prefix="OPENCODE",
    shell_has_credentials=True,
    core_tools="bash read write edit apply_patch glob grep task skill todowrite question plan_enter plan_exit",
    tools={Kind.INSTRUCTION: "plan_enter plan_exit load_tools"},
    heads=(TAGGED_READ_HEAD, r"\.\.\.output truncated\.\.\.\n\nFull output saved to: .*\n\n"),
    tails=(TAGGED_READ_TAIL, r"\n\n<(?:bash|shell)_metadata>[^<]*</(?:bash|shell)_metadata>"),
    failures=("terminated command after", "User aborted the command"),
    running=(r'<task id="(\w+)" state="running"',),
    handles=(r'<task id="\w+"', r"(?m)^task_id: \w+"),
    users_words=(r"with the following feedback:", r"User has answered your questions:"),
)
