"""Codex's tools and wrappers, in code mode and with plain tools."""

from dopt.core.hosts.profile import Kind, Profile

FAST_TIERS = ("priority", "fast")  # the values of `service_tier` in fast mode

PROFILE = Profile(
    name="codex",
    title="Codex",
    ephemeral_flag="--ephemeral",
    resume_args={"": "resume {}"},
    least_version="0.167.2",
    cannot=("marks",),  # with a ChatGPT login, which a log does not rule out
    key_prefix="CODEX",
    input_tools=("write_stdin",),
    why_no_install="it cannot start dopt's proxy by itself, and a config that pointed at a proxy that is not "
    "running would stop it working",
    core_tools="exec wait exec_command write_stdin shell apply_patch update_plan tool_search request_user_input "
    "request_user_input_async send_message_to_user_async spawn_agent wait_agent send_message followup_task "
    "interrupt_agent",
    tools={
        Kind.SHELL: "wait write_stdin",
        Kind.AGENT: "spawn_agent wait_agent",
        Kind.INSTRUCTION: "request_user_input request_user_input_async",
    },
    script_tools=("exec",),
    heads=(
        r"Script (?:completed|failed|running|terminated).*\nWall time.*\nOutput:\n?",
        r"(?:Chunk ID: .*\n)?Wall time: .*\n(?:Process (?:exited with code (?P<code>-?\d{1,10})|running.*)\n)?"
        r"(?:Original token count: .*\n)?Output:\n?",
        r"Exit code: (?P<code>-?\d{1,10})\nWall time: .*\n(?:Total output lines: .*\n)?Output:\n?",
        r"(?:Warning: truncated output.*\n)?Total output lines: \d+\n\n",
    ),
    failures=("Script failed",),
    running=(
        r"(?m)^(?:Process|Script) running with (?:session|cell) ID (\w+)",
        r'"wall_time_seconds":[\d.e-]+,"session_id":(\d+)',
    ),
    envelope_tools=("exec", "wait", "shell", "apply_patch"),
)
