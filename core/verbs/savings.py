"""modes, depth and age."""

from dataclasses import asdict

from dopt.core.base.display import table
from dopt.core.base.errors import DoptError
from dopt.core.config.modes import DEPTHS, GRADES, MODES, one_spelling
from dopt.core.session import refusals
from dopt.core.store import settings
from dopt.core.verbs.scope import Answer, Scope
from dopt.core.verbs.trial import HELD_OUT

_BACKED_OFF = "the session has backed off after harm signals; `harm --resume` ends that"
_SWITCH = {"on": True, "true": True, "off": False, "false": False}


def obstacles(scope: Scope) -> dict[str, str]:
    """Why a mode cannot act, for each that cannot."""
    can, found = scope.state().can, {}
    reported = settings.read(scope.store, scope.scopes[0])
    if not can.age:
        found["ageing"] = str(reported.get("notice:ageing", "this host cannot rewrite its history"))
    if not (scope.config.recovery and can.recover):
        why = "this agent has no recover tool" if scope.config.recovery else "recovery is off in the config"
        found |= {name: why for name, mode in MODES.items() if mode.needs_recover}
    if not can.save:
        why = str(reported.get("notice:savings off", "this host's requests cannot be edited"))
        found |= {name: why for name, mode in MODES.items() if mode.edit}
    choices = scope.choices()
    if choices.backed_off:
        found |= {name: _BACKED_OFF for name, mode in MODES.items() if mode.needs_recover}
    if choices.held_out:
        found |= {name: HELD_OUT for name, mode in MODES.items() if mode.on_trial}
    if scope.session and not scope.session.workspace:
        found |= dict.fromkeys(("memo", "recall"), "the session has no workspace")
    return {name: str(reported[f"notice:{name}"]) for name in MODES if f"notice:{name}" in reported} | found


def modes(scope: Scope, name: str | None = None, switch: str | bool | None = None) -> Answer:
    """`name` is a mode, a grade or `all`."""
    word = one_spelling(name or "all")
    named = [mode for mode in MODES.values() if word in (mode.name, mode.grade, "all")]
    if not named:
        raise DoptError(f"{name!r} is no mode: give one of {', '.join([*MODES, *GRADES])}, or all")
    if switch is not None:
        if (on := _SWITCH.get(str(switch).lower())) is None:
            raise DoptError(f"a mode is on or off, not {switch!r}")
        with scope.store.transaction():
            for mode in named:
                settings.write(scope.store, settings.EVERYWHERE, f"mode:{mode.name}", on)
            if on:
                refusals.try_again(scope.store)
    choices, blocked = scope.choices(), obstacles(scope)
    rows = [
        asdict(mode) | {"on": choices.modes[mode.name], "cannot": blocked.get(mode.name)} for mode in MODES.values()
    ]
    data = {"modes": rows, "depth": choices.depth.name}
    summary = f"on {sum(choices.modes.values())}/{len(MODES)}, depth {choices.depth.name}"
    notices = [f"{mode.name} cannot act: {blocked[mode.name]}" for mode in named if mode.name in blocked]
    if switch is not None:
        changed = f"{', '.join(mode.name for mode in named)}: {'on' if on else 'off'} from the next step ({summary})"
        return Answer("\n".join([changed, *notices]), data)
    lines = [
        (mode.name, "on" if choices.modes[mode.name] else "off", mode.grade, mode.removes, mode.undo) for mode in named
    ]
    return Answer("\n".join([table([("mode", "", "grade", "removes", "to undo"), *lines]), summary, *notices]), data)


def depth(scope: Scope, name: str | None = None) -> Answer:
    if name is not None:
        if name.strip().lower() not in DEPTHS:
            raise DoptError(f"{name!r} is no depth: give one of {', '.join(DEPTHS)}")
        settings.write(scope.store, settings.EVERYWHERE, "depth", name.strip().lower())
    chosen = scope.choices().depth
    budget = scope.config.budget or chosen.budget_chars
    text = f"depth {chosen.name}: no cuts under {budget} characters; the last {chosen.kept_steps} steps never age"
    return Answer(text, {"depth": chosen.name, "budget_chars": budget, "kept_steps": chosen.kept_steps})


def age(scope: Scope) -> Answer:
    scope.running("age")
    if not scope.choices().modes["ageing"]:
        raise DoptError("ageing is off; switch it on with `modes ageing on`")
    can, choices = scope.state().can, scope.choices()
    if choices.held_out or choices.backed_off or not (can.age and can.recover and scope.config.recovery):
        raise DoptError(f"history cannot age: {obstacles(scope)['ageing']}")
    scope.choose("age_asked", True)
    return Answer("old history will age at the next step", {"asked": True})
