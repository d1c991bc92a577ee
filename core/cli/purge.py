"""dopt purge."""

import click


@click.command()
@click.option("--session", metavar="ID", help="Only this session, with its subagents.")
@click.option("--older-than", metavar="DAYS", type=click.FloatRange(0), help="Only sessions idle for so long.")
@click.option("--yes", is_flag=True, help="Do not ask.")
@click.pass_context
def purge(context: click.Context, session: str | None, older_than: float | None, yes: bool) -> None:
    """Delete stored sessions and their originals. Live ones are kept.

    The config, custom tools and each workspace's .dopt/memory.md stay.
    """
    from dopt.core.base.display import amount
    from dopt.core.config.model import Config
    from dopt.core.store import retention
    from dopt.core.store.database import Store, store_path
    from dopt.core.verbs.scope import Scope

    store = Store(store_path())
    name = session or context.find_root().params["session"]
    chosen = Scope(store, Config(), "", name).session if name else None
    what = f"session {chosen.id}" if chosen else "all sessions that are not running"
    if not yes:
        idle = f", if idle for {older_than:g} days" if older_than else ""
        click.confirm(f"Delete {what}{idle}? A resumed agent cannot recover their text.", abort=True, err=True)
    before = retention.size_bytes()
    purged = retention.purge(store, idle_days=older_than or 0, only=chosen.id if chosen else None)
    if not (chosen or older_than):
        retention.purge_traces(store)
    store.close()
    freed = amount(max(before - retention.size_bytes(), 0))
    click.echo(f"deleted {purged.sessions} sessions and freed {freed}B; kept {purged.kept} in use")
