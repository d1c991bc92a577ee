"""What core/hosts/link/client.mjs is told, for the hosts whose plugin starts `dopt bridge` itself."""

import json
from collections.abc import Mapping

from dopt.core.attach.launch import DOPT, Launch
from dopt.core.base.home import home


def settings() -> dict[str, object]:
    """Written into an install. A desktop app has neither the PATH nor the DOPT_HOME of the user's shell."""
    return {"argv": [*DOPT, "bridge"], "home": str(home())}


def variables(launch: Launch, restore: Mapping[str, str] | None = None) -> dict[str, str]:
    """For one run. `restore` holds the user's own values of the variables that the run changes."""
    run = {"level": launch.level, "attached": str(launch.attached), "restore": restore or {}}
    return {"DOPT_LAUNCH": json.dumps(settings() | run)}


def trial_variables(launch: Launch) -> dict[str, str]:
    """For a run that must find dopt through its install."""
    return {"DOPT_LAUNCH": json.dumps({"attached": str(launch.attached)})}
