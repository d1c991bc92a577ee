"""tools, shell, ledger, memory and recover: what an agent has made or left behind."""

from dataclasses import asdict
from pathlib import Path

from dopt.core.base.display import table
from dopt.core.base.errors import DoptError
from dopt.core.base.markers import INPUT, result_number
from dopt.core.store import settings
from dopt.core.tools.custom import CustomTools
from dopt.core.tools.ledger import audit, claims, export
from dopt.core.verbs.scope import Answer, Scope


def tools(scope: Scope, action: str | None = None, name: str | None = None) -> Answer:
    """`action`: show or remove."""
    custom = CustomTools(scope.config.tools_dir)
    if action and not name:
        raise DoptError(f"name the custom tool to {action}")
    if action == "remove":
        custom.remove(name or "")
        return Answer(f"removed the custom tool {name}", {"removed": name})
    found, problems = [tool for tool in custom.all() if name in (None, tool.name)], custom.problems()
    if name and not found:
        raise DoptError(f"no custom tool is named {name!r}; `tools` lists them")
    text = table([(tool.name, tool.description) for tool in found])
    if name:
        text += f"\nparameters: {', '.join(found[0].parameters.get('properties', {})) or 'none'}\n{found[0].command}"
    text = text or "no custom tools; from tier 1 the agent can save one with custom_tool"
    return Answer("\n".join([text, *problems]), {"tools": list(map(asdict, found)), "problems": problems})


def reset_shell(scope: Scope) -> Answer:
    session = scope.running("reset")
    if not (session.live and settings.read(scope.store, scope.scopes[0]).get("shell")):
        return Answer("the agent has no open shell", {"asked": False})
    scope.choose("shell_reset", True)
    return Answer("the shell is being closed; the agent's next command starts a new one", {"asked": True})


def ledger(scope: Scope, *, as_jsonl: bool = False) -> Answer:
    session = scope.latest
    if as_jsonl:
        return Answer(export(scope.store, session.id) if session else "", exact=True)
    found = claims(scope.store, session.id) if session else []
    counts = audit(found)
    evidence = {None: "", True: "grounded in r{}", False: "evidence not found"}
    rows = [
        (
            claim.id,
            claim.state,
            claim.channel + ("!" if claim.load_bearing else ""),
            evidence[claim.grounded].format(claim.source),
            claim.text,
        )
        for claim in found
    ]
    summary = (
        f"{counts.total} claims: {counts.unverified} unverified, {counts.unsupported} unsupported, "
        f"{counts.falsified} falsified{'; clean' if counts.clean else ''} (! is load-bearing)"
    )
    text = f"{table(rows)}\n{summary}" if found else "no claims; from tier 1 the agent can record them with claim"
    data = {
        "session": session and session.id,
        "claims": list(map(asdict, found)),
        **asdict(counts),
        "clean": counts.clean,
    }
    return Answer(text, data)


def memory(scope: Scope, query: str = "", forget: str | None = None) -> Answer:
    from dopt.core.memory.notes import Memory

    notes = Memory(Path(scope.workspace), scope.config)
    notes.move_from_workspace()
    if forget:
        notes.forget(forget)
        return Answer(f"forgot the note {forget}", {"forgot": forget})
    found, problems = notes.search(query), [each for each in (notes.problem(), notes.not_recalled()) if each]
    blocks = [f"{note.key}  {note.date}  {note.role}\n{note.text[:600]}" for note in found]
    if not found:
        blocks = ["no note matches" if query else f"no notes on {notes.project}"]
    data = {
        "notes": list(map(asdict, found)),
        "problem": "; ".join(problems) or None,
        "project": str(notes.project),
        "file": str(notes.path),
    }
    return Answer("\n\n".join([*blocks, "\n".join([f"file: {notes.path}", *problems])]), data)


def recover(scope: Scope, name: str | None, lines: str | None = None, pattern: str | None = None) -> Answer:
    from dopt.core.tools.recover import recover as original

    # A result's id is enough by itself; a search or a host's call id needs a session.
    session = scope.latest if not name or result_number(name.removesuffix(INPUT)) is None else None
    text = original(scope.store, session.id if session else None, name, lines, pattern)
    return Answer(text, {"id": name, "text": text}, exact=True)
