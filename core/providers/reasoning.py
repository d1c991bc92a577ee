"""Whether what was already sent may be edited now, and what must then happen to the model's earlier reasoning."""

from dataclasses import dataclass

from dopt.core.providers.table import UNKNOWN, ReasoningAction, provider_of


@dataclass(frozen=True)
class EditRule:
    reasoning: ReasoningAction | None  # None: nothing may be edited
    why_not: str = ""  # for the user; empty if that is only a short wait


def edit_rule(model: str, *, has_reasoning: bool | None, can_drop: bool, mid_turn_thinking: bool = False) -> EditRule:
    """`has_reasoning`: the history holds some; None if the harness does not say.

    `mid_turn_thinking`: the model thinks once a turn, and the turn is under way.
    """
    provider = provider_of(model)
    possible = [action for action in provider.accepts if can_drop or action == "keep"]
    if has_reasoning is False or (has_reasoning is None and provider is UNKNOWN):
        return EditRule(possible[0] if possible else "drop" if can_drop else "keep")
    if provider is UNKNOWN:
        return EditRule(
            None, f"dopt does not know whether {model or 'this model'} accepts an edit before its reasoning"
        )
    if not possible:
        return EditRule(None, f"{provider.name} refuses reasoning that follows an edit, and this host cannot drop it")
    if possible[0] == "drop" and mid_turn_thinking:  # without the turn's first thought, thinking would turn off
        return EditRule(None)
    return EditRule(possible[0])
