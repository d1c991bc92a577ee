"""dopt doctor."""

import click

from dopt.core.hosts.registry import hosts_with


@click.command()
@click.argument("hosts", nargs=-1, type=click.Choice(hosts_with("launcher")))
@click.option("--json", "as_json", is_flag=True, help="Print the findings as JSON.")
def doctor(hosts: tuple[str, ...], as_json: bool) -> None:
    """Check the config, the store and each agent's attachment, and suggest fixes.

    Each agent is really started, with no prompt for a model. The exit code is 1 if a check fails.
    """
    import json
    from dataclasses import asdict

    from dopt.core.attach.checkup import check
    from dopt.core.base.display import inert

    findings = []
    for finding in check(hosts):
        findings.append(finding)
        if not as_json:
            state = click.style(f"{finding.state:7}", fg={"ok": "green", "failed": "red"}.get(finding.state))
            click.echo(f"{state}{finding.topic:9}{inert(finding.text)}")
            click.echo(f"{'':16}{inert(finding.mend)}\n" if finding.mend else "", nl=False)
    if as_json:
        click.echo(json.dumps([asdict(finding) for finding in findings], indent=2))
    if any(finding.state == "failed" for finding in findings):
        raise SystemExit(1)
