"""DeepSeek Harness's tools and wrappers."""

from dopt.core.hosts.profile import TAGGED_READ_HEAD, TAGGED_READ_TAIL, Kind, Profile

PROFILE = Profile(
    name="dsh",
    title="DeepSeek Harness",
    resume_args={"headless": "--profile headless --session-id {}"},  # the web app lists its sessions
    private_prefix="DSH",
    cannot=("marks", "short_tail"),
    rare_tools={"workflow": 3400, "subagent_fork": 1270, "list_agents": 660},
    core_tools="bash pwsh job_output job_kill job_list working_directory read read_image write edit glob grep "
    "run_code subagent send_message interrupt_agent skill todo_write exit_plan_mode",
    tools={
        Kind.READ: "read_image",
        Kind.SHELL: "job_output",
        Kind.AGENT: "subagent_fork workflow",
        Kind.INSTRUCTION: "ask_user_question load_tools",
        Kind.TODO: "create_goal get_goal update_goal",
    },
    script_tools=("run_code",),
    heads=(TAGGED_READ_HEAD,),
    tails=(
        TAGGED_READ_TAIL,
        r"\n\n?[(\[].*(?:[Ff]ull (?:formatted )?(?:result|output)|spill).*",
        r"\n\[(?:timed out|killed by signal|sandbox|status).*\]",
    ),
    failures=("[timed out", "[killed by signal"),
    running=(r"(?:moved to|started) background job ([\w-]+)", r"\[status: running()"),
    users_words=(r"The user chose to keep planning",),
    sent_bytes=50_000,
)
