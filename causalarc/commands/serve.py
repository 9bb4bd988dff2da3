import socket
from ipaddress import ip_address
from pathlib import Path
from typing import Any

import click

from causalarc.commands import options
from causalarc.commands.output import notice
from causalarc.errors import InputError, brief
from causalarc.extras import require
from causalarc.lab.environment import MOST_EXPERIMENTS
from causalarc.lab.protocol import CHANNELS


@click.command("serve", context_settings={"show_default": True})
@options.source
@click.option("--host", default="127.0.0.1", help="The address to listen on. The server asks for no key.")
@click.option("--port", type=click.IntRange(0, 65535), default=8001, metavar="N", help="With 0, any free port.")
@click.option("--sessions", type=click.IntRange(1), default=64, metavar="N", help="The most clients at once.")
@click.option("--setting", default="lab", metavar="NAME", help="A setting that has a lab.")
@click.option(
    "--experiments", type=click.IntRange(0, MOST_EXPERIMENTS), metavar="N", help="The budget, as in `evaluate`."
)
@click.option("--up-to", default="L3", metavar="L1|L2|L3", help="The highest rung of experiment.")
@click.option("--actions", type=click.Choice(CHANNELS), default="text", help="How the model is told to act.")
def command(source: Path, host: str, port: int, **terms: Any) -> None:
    """Serve the labs of the tasks in SOURCE to OpenEnv's clients, until Ctrl-C."""
    require("openenv", "serve")
    with _listening(host, port) as listener:
        import uvicorn

        from causalarc.integrations.openenv import lab_app

        server = uvicorn.Server(uvicorn.Config(lab_app(source, **terms), log_level="warning"))
        address, port = listener.getsockname()[:2]
        if not ip_address(address).is_loopback:
            notice("Warning: anyone who can reach this address can use the server.")
        notice(f"Serving the labs of {source} at http://{f'[{address}]' if ':' in address else address}:{port}")
        server.run([listener])


def _listening(host: str, port: int) -> socket.socket:
    if not host.strip():  # as from a variable that is not set; a socket would take it for every address
        raise InputError("--host is empty; leave it out to serve this machine alone")
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"cannot listen on {brief(host)}, port {port}: {error.strerror}") from None
