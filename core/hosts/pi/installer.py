"""pi loads every file in its extensions folder. An install is one small file there.

Its name sorts first, so that the others get to see the output of dopt's shell (adapter/guards.mjs).
"""

from dopt.core.attach.loader_file import LoaderFile
from dopt.core.logs.reader import host_folder

_LOADER = LoaderFile(
    "pi",
    lambda: host_folder("PI_CODING_AGENT_DIR", "~/.pi/agent").absolute() / "extensions" / "00-dopt.js",
    "export default pi => import(plugin).then(dopt => dopt.default(pi, settings), () => {})",
)
find, is_current, install, uninstall = _LOADER.find, _LOADER.is_current, _LOADER.install, _LOADER.uninstall
