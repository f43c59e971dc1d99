"""A web service on loopback, that answers as each test says."""

import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from types import SimpleNamespace


def reply(status=200, body=b"", headers=(), after_s=0):
    def send(handler):
        time.sleep(after_s)
        handler.send_response(status)
        for header in dict(headers).items():
            handler.send_header(*header)
        handler.end_headers()
        handler.wfile.write(body)

    return send


def drop(handler):
    """Closes the connection without a word."""


@contextmanager
def backend(*replies):
    """Gives the replies in order, and the last one from then on. A test may change `.replies`."""
    service = SimpleNamespace(requests=[], replies=list(replies))

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            send = service.replies.pop(0) if len(service.replies) > 1 else service.replies[0]
            service.requests.append(self)
            send(self)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None  # our client hangs up on some replies
        service.url = f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield service
        finally:
            server.shutdown()
