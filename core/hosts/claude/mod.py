"""The files of one copy of the mod."""

import json
from pathlib import Path

from dopt.core.attach import adapter_copy
from dopt.core.attach.launch import DOPT
from dopt.core.base.home import home

MANIFEST, SETUP = Path(".claude-plugin/plugin.json"), Path("hooks/setup.js")


def mod_files() -> adapter_copy.Files:
    """The copy is told where dopt is: a desktop app has neither the PATH nor the DOPT_HOME of the user's shell."""
    setup = f"export const DOPT = {json.dumps(DOPT)}\nexport const HOME = {json.dumps(str(home()))}\n"
    return adapter_copy.files_of("claude") | {SETUP: setup.encode()}
