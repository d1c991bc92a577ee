"""The files of one copy of the mod."""

import json
from pathlib import Path

from dopt.core.attach import adapter_copy
from dopt.core.attach.launch import DOPT
from dopt.core.base.home import home

MANIFEST, SETUP = Path(".claude-plugin/plugin.json"), Path("hooks/setup.js")


def mod_files(*, for_all_users: bool = False) -> adapter_copy.Files:
    """The copy is told where dopt is: a desktop app has neither the PATH nor the DOPT_HOME of the user's shell."""
    data = "~/.dopt" if for_all_users else str(home())
    setup = f"export const DOPT = {json.dumps(DOPT)}\nexport const HOME = {json.dumps(data)}\n"
    return adapter_copy.files_of("claude") | {SETUP: setup.encode()}
