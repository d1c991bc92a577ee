"""dopt doctor."""

import click

from dopt.core.cli.host_choice import HostChoice


@click.command()
@click.argument("hosts", nargs=-1, type=HostChoice())
@click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
def doctor(hosts: tuple[str, ...], as_json: bool) -> None:
    """Check the config, the store and each agent's attachment, and suggest fixes.

    Each agent is really started, with no prompt for a model. The exit code is 1 if a check fails.
    """
    import json
    from dataclasses import asdict

    from dopt.core.attach.doctor import check
    from dopt.core.base.display import inert

    findings = []
    for finding in check(hosts):
        findings.append(finding)
        if not as_json:
            state = click.style(f"{finding.state:7}", fg={"ok": "green", "failed": "red"}.get(finding.state))
            click.echo(f"{state}{finding.topic:9}{inert(finding.text)}")
            if finding.fix:
                click.echo(f"{'':16}{inert(finding.fix)}")
    if as_json:
        # `mend` is the name that `fix` had in version 0.1.
        click.echo(json.dumps([asdict(finding) | {"mend": finding.fix} for finding in findings], indent=2))
    if any(finding.state == "failed" for finding in findings):
        raise SystemExit(1)
