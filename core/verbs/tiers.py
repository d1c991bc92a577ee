"""level, levels and rearm."""

import orjson

from dopt.core.base.display import table
from dopt.core.config.model import Config
from dopt.core.protocol.own_tools import tier_definitions
from dopt.core.protocol.tiers import TIERS, parse_level, parse_rearm, protocol
from dopt.core.verbs.scope import Answer, Scope


def tier_chars(config: Config, tier: int) -> tuple[int, int]:
    """Of the protocol and of the tools' definitions, as they are sent."""
    if not tier:
        return 0, 0
    return len(protocol(tier)), len(orjson.dumps(tier_definitions(config.shell_program)).decode())


def tier_tokens(config: Config, tier: int) -> int:
    """At four characters a token."""
    return -(-sum(tier_chars(config, tier)) // 4)


def level(scope: Scope, value: str | int | None = None) -> Answer:
    tier = scope.choices().level if value is None else parse_level(value)
    when = "" if value is None else f", {scope.choose('level', tier)}"
    tokens = tier_tokens(scope.config, tier)
    data = {"session": scope.session and scope.session.id, "level": tier, "name": TIERS[tier].name, "tokens": tokens}
    return Answer(f"tier {tier} {TIERS[tier].name} ({tokens} tokens a step){when}", data)


def levels(scope: Scope) -> Answer:
    current = scope.choices().level
    rows = [
        {
            "level": number,
            "name": tier.name,
            "adds": tier.adds,
            "rules": list(tier.rules),
            "protocol_chars": tier_chars(scope.config, number)[0],
            "tool_chars": tier_chars(scope.config, number)[1],
            "chars": sum(tier_chars(scope.config, number)),
            "tokens": tier_tokens(scope.config, number),
        }
        for number, tier in enumerate(TIERS)
    ]
    lines = [
        (
            "*" if row["level"] == current else "",
            f"{row['level']} {row['name']}",
            row["chars"],
            row["tokens"],
            row["adds"],
        )
        for row in rows
    ]
    text = table([("", "tier", "chars", "tokens", "adds"), *lines], "  >>")
    return Answer(
        f"{text}\nProtocol plus tools, on every step, at 4 characters a token.", {"level": current, "levels": rows}
    )


def rearm(scope: Scope, value: str | int | None = None) -> Answer:
    """With a value it sets the threshold; without, it sends the protocol again."""
    if value is not None:
        distance = parse_rearm(value)
        setting = f"every {distance} messages" if distance else "off"
        return Answer(f"automatic rearm: {setting}, {scope.choose('rearm', distance)}", {"rearm": distance})
    scope.running("rearm")
    if not scope.choices().level:
        return Answer("tier 0 has no protocol to send again", {"asked": False})
    scope.choose("rearm_asked", True)
    return Answer("the protocol will be sent again at the next step", {"asked": True})
