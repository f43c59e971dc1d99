"""`/healthz` and `/metrics`."""

import asyncio
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from threading import Thread

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from ivr.errors import UserError
from ivr.server.metrics import Health, Metrics
from ivr.telephony.address import Address

DEFAULT_PORT = 9560
_PATIENCE_S = 3.0

Page = tuple[HTTPStatus, str, bytes]


class _Handler(BaseHTTPRequestHandler):
    server: "Monitor"
    timeout = _PATIENCE_S

    def do_GET(self) -> None:
        status, kind, body = self.server.page(self.path.partition("?")[0])
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *_: object) -> None:
        """Probes would drown the log."""


class Monitor(ThreadingTCPServer):
    """Its answers come from the event loop, so a stalled server is seen to be unhealthy."""

    allow_reuse_address = daemon_threads = True
    page: Callable[[str], Page]

    def __init__(self, listen: str | None) -> None:
        super().__init__(("127.0.0.1", DEFAULT_PORT), _Handler, bind_and_activate=False)
        try:
            if listen:
                self.socket.bind(Address.resolve(listen))
            else:
                self._bind_default()
            self.server_activate()
        except OSError as error:
            self.server_close()
            raise UserError(f"monitor: cannot listen on {listen}: {error.strerror}") from None
        self.url = "http://{}:{}".format(*self.socket.getsockname())

    def _bind_default(self) -> None:
        try:
            self.server_bind()
        except OSError:  # another server on this machine has it
            self.socket.bind(("127.0.0.1", 0))

    def handle_error(self, *_: object) -> None:
        """A prober that goes away is no fault of ours."""

    @contextmanager
    def serving(self, health: Callable[[], Health], metrics: Metrics) -> Iterator[None]:
        loop = asyncio.get_running_loop()

        async def render(path: str) -> Page:
            if path == "/metrics":
                return HTTPStatus.OK, CONTENT_TYPE_LATEST, generate_latest(metrics.registry)
            if path == "/healthz":
                return _health_page(health())
            return HTTPStatus.NOT_FOUND, "text/plain", b"There are /healthz and /metrics.\n"

        def page(path: str) -> Page:
            with suppress(TimeoutError):
                return asyncio.run_coroutine_threadsafe(render(path), loop).result(_PATIENCE_S)
            return HTTPStatus.SERVICE_UNAVAILABLE, "application/json", b'{"status": "stalled"}\n'

        self.page = page
        Thread(target=self.serve_forever, args=[0.2], daemon=True).start()
        try:
            yield
        finally:
            self.shutdown()


def _health_page(health: Health) -> Page:
    problem = health.refusing or (None if health.exchange.workers else "no_workers")
    body = json.dumps({"status": problem or "ok", **asdict(health)}) + "\n"
    status = HTTPStatus.SERVICE_UNAVAILABLE if problem else HTTPStatus.OK
    return status, "application/json", body.encode()
