"""Claude Code's tools and wrappers."""

from dopt.core.hosts.profile import Kind, OldAdapter, Profile

PROFILE = Profile(
    name="claude",
    title="Claude Code",
    ephemeral_flag="--no-session-persistence",
    key_prefix="CLAUDE",
    aliases=("claude-code",),
    resume_args={"": "--resume {}"},
    least_version="2.1.336",
    old_adapter=OldAdapter(
        "claude-code", {"confirm_ageing": True, "rewrite_notes": True, "inject_at_start": False, "hide_at_once": False}
    ),
    shell_has_credentials=True,
    rare_tools={"Workflow": 5750, "ScheduleWakeup": 4450, "ReportFindings": 2500, "ListAgents": 1950},
    core_tools="bash powershell bashoutput killshell taskoutput taskstop read write edit notebookedit "
    "glob grep agent sendmessage "
    "skill slashcommand toolsearch askuserquestion enterplanmode exitplanmode structuredoutput "
    "todowrite taskcreate taskupdate tasklist taskget",
    tools={
        Kind.SHELL: "bashoutput",
        Kind.EDIT: "notebookedit",
        Kind.AGENT: "taskoutput workflow",
        Kind.INSTRUCTION: "askuserquestion enterplanmode exitplanmode toolsearch slashcommand",
        Kind.TODO: "taskcreate taskupdate tasklist taskget",
    },
    heads=(
        r"(?:Error: )?Exit code (?P<code>-?\d{1,10})(?:\n|\Z)",
        r"<persisted-output>\n.*\n(?:\nPreview.*\n)?",
        r"<tool_use_error>",
    ),
    tails=(
        r"\n(?:\.\.\.\n)?</persisted-output>",
        r"</tool_use_error>",
        r"\nShell cwd was reset to .*",
        r"\n<usage>[^<]*</usage>",
        r"\nagentId: .*",
    ),
    failures=("<tool_use_error>",),
    trims_output=True,
    running=(
        r"(?:running in background with ID|backgrounded by user with ID|moved to the background \(ID): (\w+)",
        r"\AAsync agent launched.*\nagentId: (\w+)",
        r"<task_id>(\w+)</task_id>\s*(?:<task_type>\w+</task_type>\s*)?<status>running",
    ),
    handles=(r"(?m)^agentId: \w+", r"(?m)^output_file: \S+"),
    command_outputs=("<task_type>local_bash",),
    users_words=(
        r"the user said:",
        r"The user sent (?:a new|their latest) message",
        r"User feedback on this plan:",
        r"(?:User has answered your questions|Your questions have been answered):",
    ),
)
