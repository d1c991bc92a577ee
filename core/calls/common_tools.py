"""Tool names that mean the same wherever they are met, and the lines that our own shell adds."""

import re

from dopt.core.hosts.profile import Kind, Profile

# Not a marker: nothing was left out, and a result that holds a marker is not shortened.
BACKGROUND_JOB_LINE = "[a background job of an earlier command may have printed some of this]"

PROFILE = Profile(
    tools={
        Kind.READ: "read view cat open read_file readfile view_file open_file read_many_files notebookread",
        Kind.SEARCH: "grep rg ripgrep search search_files grep_search grep_files codebase_search search_file_content",
        Kind.LIST: "glob ls find list list_dir list_files list_directory file_search",
        Kind.SHELL: "bash sh shell powershell pwsh terminal exec_command execute_command execute_bash run_command "
        "run_shell_command run_terminal_cmd run_in_terminal local_shell shell_command",
        Kind.WRITE: "write create write_file create_file write_to_file",
        Kind.EDIT: "edit multiedit patch apply_patch apply_diff edit_file replace replace_in_file str_replace",
        Kind.AGENT: "agent task subagent",
        Kind.INSTRUCTION: "skill load_skill activate_skill question ask_user ask_followup_question exit_plan_mode "
        "enter_plan_mode tool_search",
        Kind.TODO: "todowrite todoread todo_write todo_read write_todos update_plan update_todo_list",
    },
    handles=(r"(?:[Ss]aved to|stored at|being written to|Full output): \S+",),
    tails=(r"\n\[exit code: (?P<code>-?\d{1,10})\]", rf"\n{re.escape(BACKGROUND_JOB_LINE)}"),
)
