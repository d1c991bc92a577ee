"""dopt as an organisation's own mod, which is the host's route past the guard that hides requests from a user's."""

import json
from pathlib import Path

from dopt.core.attach import adapter_copy
from dopt.core.base.errors import DoptError
from dopt.core.hosts.claude.mod import mod_files

_LISTING = Path(".claude-plugin/marketplace.json")


def write_for_organisation(folder: Path) -> str:
    """Make the folder a marketplace that holds only dopt's mod. Gives what to add to the managed settings."""
    folder = folder.absolute()
    if folder.exists() and any(folder.iterdir()) and not (folder / "dopt" / "hooks" / "setup.js").is_file():
        raise DoptError(f"{folder} is not dopt's, so it was left as it is; name a new or empty folder")
    listing = {"name": "dopt", "owner": {"name": "dopt"}, "plugins": [{"name": "dopt", "source": "./dopt"}]}
    files = {"dopt" / name: data for name, data in mod_files(for_all_users=True).items()}
    with adapter_copy.reported("write", folder):
        folder.parent.mkdir(parents=True, exist_ok=True)
    adapter_copy.write(folder, files | {_LISTING: json.dumps(listing).encode()})
    settings = {
        "extraKnownMarketplaces": {"dopt": {"source": {"source": "directory", "path": str(folder)}}},
        "enabledPlugins": {"dopt@dopt": True},
        "appendPlugins": ["dopt@dopt"],
    }
    return json.dumps(settings, indent=2)
