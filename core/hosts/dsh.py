"""DeepSeek Harness's tools and wrappers."""

from dopt.core.hosts.profile import Kind, Profile

READ_HEAD = r"<path>.*</path>\n<type>\w+</type>\n<(?:content|entries)>\n"
READ_TAIL = r"(?:\n\n\(.*\))?\n</(?:content|entries)>"

PROFILE = Profile(
    tools={
        Kind.READ: "read_image",
        Kind.SHELL: "job_output",
        Kind.AGENT: "subagent_fork workflow",
        Kind.TODO: "create_goal get_goal update_goal",
    },
    script_tools=("run_code",),
    heads=(READ_HEAD,),
    tails=(
        READ_TAIL,
        r"\n\n?[(\[].*(?:[Ff]ull (?:formatted )?(?:result|output)|spill).*",
        r"\n\[(?:timed out|killed by signal|sandbox|status).*\]",
    ),
    failures=("[timed out", "[killed by signal"),
    sent_bytes=50_000,
)
