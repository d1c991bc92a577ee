"""dopt serve."""

import click

DEFAULT_PORT = 7327


@click.command()
@click.option("--port", default=DEFAULT_PORT, show_default=True, type=click.IntRange(0, 65535), help="0: any free one.")
def serve(port: int) -> None:
    """Serve dopt's commands over HTTP, to this user on this machine."""
    import os
    import socket
    from contextlib import closing
    from pathlib import Path

    from aiohttp import web

    from dopt.core.base.errors import DoptError
    from dopt.core.servers import api
    from dopt.core.store.database import Store, store_path

    try:
        token = api.load_token()
    except OSError as error:
        raise DoptError(f"cannot keep the token in {api.token_path()}: {error.strerror}") from None
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise DoptError(f"cannot listen on port {port}: {os.strerror(error.errno or 0)}; try --port 0") from None
    with listener, closing(Store(store_path())) as store:
        app = web.Application()
        app.router.add_route("*", "/{path:.*}", api.handler(store, str(Path.cwd()), token))
        click.echo(f"http://127.0.0.1:{listener.getsockname()[1]}")
        click.echo(f"dopt: the token is in {api.token_path()}; Ctrl-C stops", err=True)
        web.run_app(app, sock=listener, print=None, access_log=None, shutdown_timeout=1)
