"""catalogue: the host's tools, what each costs in every request, and which of them are hidden."""

from dataclasses import asdict, dataclass

from dopt.core.base.display import amount, table
from dopt.core.base.errors import DoptError
from dopt.core.calls import common_tools
from dopt.core.hosts.registry import profile_of
from dopt.core.store import settings, totals
from dopt.core.store.database import storable
from dopt.core.verbs.scope import Answer, Scope

UNDO = "`dopt catalogue show all` undoes it"


@dataclass(frozen=True)
class HostTool:
    name: str
    tokens: int
    calls: int  # in all of the host's sessions
    core: bool  # the agent cannot do its usual work without it
    hidden: bool
    pending: bool  # a running agent's requests do not show the choice yet

    @property
    def unused(self) -> bool:
        return not (self.calls or self.core or self.hidden)


def host_tools(scope: Scope) -> list[HostTool]:
    """Of the host that last ran here, the costliest first. Empty until it has listed them."""
    if scope.latest is None:
        return []
    host, choices = scope.latest.host, scope.choices()
    sums = totals.read(scope.store, totals.of_host(host))
    is_live, hidden_now = bool(scope.session and scope.session.live), scope.state().tools.hidden
    to_hide = choices.hidden_tools if choices.modes["catalogue"] else frozenset()

    def calls(name: str) -> int:  # a call may have no text result; and store format 1 counted only results
        return round(max(sums.get(topic, {}).get(name, {}).get(measure, 0) for topic, measure in totals.OF_HOST))

    found = [
        HostTool(
            name,
            tokens,
            calls(name),
            core=is_core(host, name),
            hidden=name in choices.hidden_tools,
            pending=is_live and (name in to_hide) != (name in hidden_now),
        )
        for name, tokens in settings.read(scope.store, settings.of_catalogue(host)).items()
    ]
    return sorted(found, key=lambda tool: -tool.tokens)


def catalogue(scope: Scope, action: str | None = None, names: tuple[str, ...] = (), *, yes: bool = False) -> Answer:
    """`action`: hide or show. `hide unused`, and hiding a core tool, change nothing without `yes`."""
    if (action, names) == ("show", ("all",)):
        return _show_all(scope)
    if scope.latest is None:
        raise DoptError("no agent has run here yet, so its tools are not known; start one with `dopt run`")
    if action and not names:
        raise DoptError(f"name the tools to {action}, or give `{'unused' if action == 'hide' else 'all'}`")
    host, tools = scope.latest.host, host_tools(scope)
    if (action, names) == ("hide", ("unused",)):
        names = tuple(tool.name for tool in tools if tool.unused)
        if names and not yes:
            seen = sum(tool.calls for tool in tools)
            raise DoptError(
                f"none of {seen} calls was to {', '.join(names)}. To hide these in every project of {host}, add --yes"
            )
    elif action == "hide" and not yes and (core := [name for name in names if is_core(host, name)]):
        raise DoptError(f"{host} needs {', '.join(core)} for its usual work. To hide it in every project, add --yes")

    known = {tool.name for tool in tools} | scope.choices().hidden_tools
    chosen = [name for name in names if name in known or not tools]
    with scope.store.transaction():
        for name in chosen:
            settings.write(scope.store, settings.of_hidden(host), storable(name), action == "hide")
    return _report(scope, host, action, chosen, set(names) - set(chosen))


def is_core(host: str, name: str) -> bool:
    """The host's profile names it, or it has one of the names that such tools have everywhere."""
    names = [profile_of(host).core_tools, *common_tools.PROFILE.tools.values()]
    return name.lower() in " ".join(names).split()


def _show_all(scope: Scope) -> Answer:
    """For every host, and also what the config hides."""
    shown: set[str] = set(scope.config.hidden_tools)
    with scope.store.transaction():
        for host in {*settings.hosts_with_tools(scope.store), *([scope.latest.host] if scope.latest else [])}:
            choices = settings.read(scope.store, settings.of_hidden(host))
            shown.update(name for name, hidden in choices.items() if hidden)
            for name in {*choices, *scope.config.hidden_tools}:
                choice = False if name in scope.config.hidden_tools else None
                settings.write(scope.store, settings.of_hidden(host), storable(name), choice)
    text = f"no longer hidden: {', '.join(sorted(shown))}" if shown else "no tool was hidden"
    return Answer(text, {"shown": sorted(shown)})


def _report(scope: Scope, host: str, action: str | None, changed: list[str], ignored: set[str]) -> Answer:
    tools, choices = host_tools(scope), scope.choices()
    saved = sum(tool.tokens for tool in tools if tool.hidden) if choices.modes["catalogue"] else 0
    unused = sum(tool.tokens for tool in tools if tool.unused)
    unknown = sorted({*ignored, *choices.hidden_tools} - {tool.name for tool in tools}) if tools else []
    lines = []
    if tools and not action:
        cells = [(tool.name, tool.tokens, tool.calls or ("" if tool.core else "never"), _state(tool)) for tool in tools]
        lines.append(table([("tool", "tokens", "called", ""), *cells], " >>"))
    if action == "hide" and changed:
        lines.append(f"hidden in every project: {', '.join(changed)}; {UNDO}")
    if tools:
        lines.append(
            f"{host}: hidden tools save {amount(saved)} tokens a request; never-called ones still cost {amount(unused)}"
        )
    else:
        lines.append(
            f"{host} has not listed its tools yet; hidden: {', '.join(sorted(choices.hidden_tools)) or 'none'}"
        )
    if unknown:
        lines.append(f"ignored, as {host} has no such tool: {', '.join(unknown)}")
    rows = [asdict(tool) | {"unused": tool.unused} for tool in tools]
    return Answer("\n".join(lines), {"host": host, "tools": rows, "unknown": unknown, "saved_tokens": saved})


def _state(tool: HostTool) -> str:
    words = {"core": tool.core, "hidden": tool.hidden, "(pending)": tool.pending}
    return " ".join(word for word, holds in words.items() if holds)
