"""The HOST argument of several commands."""

import click

from dopt.core.hosts.registry import canonical_name, hosts_with


class HostChoice(click.Choice[str]):
    """A host that dopt can attach to, by its name or an alias. Gives its name."""

    def __init__(self) -> None:
        super().__init__(hosts_with("launcher"))

    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        return canonical_name(super().normalize_choice(choice, ctx))
