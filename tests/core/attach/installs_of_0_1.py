"""Writes what `dopt install` of version 0.1 wrote: the host's files, and the receipt for undoing it."""

import hashlib
import json
import sys
from pathlib import Path

PACKAGE = "file:///site-packages/dopt/core/adapters"
MANIFEST = '{ "name": "dopt", "description": "Cuts the bill without losing anything. Type /dopt." }\n'


def install_0_1(host, home, python=sys.executable):
    dopt = [python, "-I", "-m", "dopt.core"]
    settings = {"argv": [*dopt, "bridge"], "home": str(home)}
    if host == "dsh":
        row = json.dumps({"id": "dopt", "name": f"{PACKAGE}/dsh/plugin.mjs", "config": settings})
        _append(home, ".dsh/cordis.patch.yml", f"- insert: [{row}]  # added by `dopt install dsh`\n")
    elif host == "opencode":
        loader = (
            "// Added by `dopt install opencode`. If dopt is gone, it does nothing.\n"
            f'const settings = {json.dumps(settings)}\nconst plugin = "{PACKAGE}/opencode/plugin.mjs"\n'
            "export const Dopt = host => import(plugin).then(dopt => dopt.Dopt(host, settings), () => ({}))\n"
        )
        _append(home, ".config/opencode/plugins/dopt.js", loader)
    else:
        _append(home, ".claude/skills/dopt/.claude-plugin/plugin.json", MANIFEST)
        hooks = Path.home() / ".claude/skills/dopt/hooks"
        hooks.mkdir()
        (hooks / "setup.js").write_text(f"export const DOPT = {json.dumps(dopt)}\n")
        (hooks / "hooks.json").write_text('{ "modules": ["./register.js"] }\n')
        for name in ("register.js", "ageing.js", "only_in_the_old_mod.js"):
            (hooks / name).write_text("// stands for the old mod's code\n")


def _append(home, name, text):
    path = Path.home() / name
    made = [str(each) for each in (path, *path.parents) if not each.exists()]
    before = "" if made else path.read_text()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(before + text)
    receipt = {"digest": _digest(before + text), "start": len(before), "end": len(before + text), "replaced": ""}
    (home / "installs").mkdir(parents=True, exist_ok=True)
    (home / "installs" / f"{_digest(str(path))[:16]}.json").write_text(json.dumps(receipt | {"made": made}))


def _digest(text):
    return hashlib.sha256(text.encode()).hexdigest()
