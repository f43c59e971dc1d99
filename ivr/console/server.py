"""The console as a process."""

import os
import socket
from ipaddress import ip_address
from pathlib import Path
from secrets import token_urlsafe

import uvicorn
from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from ivr.console.guard import Guard
from ivr.console.pages import calls, flow, overview, review, trial
from ivr.console.pages.rendering import ERROR_PAGES
from ivr.console.workspace import Workspace
from ivr.errors import UserError
from ivr.telephony.address import LOOPBACK, Address

DEFAULT_PORT = 9561
_MAX_MESSAGE_BYTES = 16_384


def application(workspace: Workspace, token: str, address: Address) -> ASGIApp:
    routes = [route for page in (overview, flow, calls, review, trial) for route in page.ROUTES]
    static = Mount("/static", StaticFiles(directory=Path(__file__).parent / "static"))
    app = Starlette(routes=[*routes, static], exception_handlers=ERROR_PAGES)
    app.state.workspace = workspace
    return Guard(app, token, address)


def serve(path: Path, data: Path | None, listen: str | None) -> None:
    """Until a signal stops it."""
    with _listening(listen) as listener:
        workspace, token = Workspace(path, data), token_urlsafe(24)
        address = Address(*listener.getsockname())
        config = uvicorn.Config(
            application(workspace, token, address),
            log_level="warning",  # the access log would show the token
            lifespan="off",
            proxy_headers=False,
            ws_max_size=_MAX_MESSAGE_BYTES,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=2,
        )
        config.load()
        print(f"ready at http://{address}/?token={token}", flush=True)
        uvicorn.Server(config).run([listener])


def _listening(listen: str | None) -> socket.socket:
    address = Address.resolve(listen or LOOPBACK, DEFAULT_PORT)
    if not ip_address(address.host).is_loopback:
        tunnel = f"ssh -L {DEFAULT_PORT}:{LOOPBACK}:{DEFAULT_PORT} SERVER"
        raise UserError(f"the console listens only on loopback; from elsewhere, use {tunnel}")
    try:
        listener = socket.create_server(address)
    except OSError as error:
        if listen:
            raise UserError(f"cannot listen on {listen}: {os.strerror(error.errno or 0)}") from None
        listener = socket.create_server((LOOPBACK, 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
