import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from ivr.errors import UserError
from ivr.models import download
from ivr.models.catalog import Download, Model
from ivr.models.install import install

CONTENT = bytes(range(256)) * 40
MODEL = Model(
    "m", "x/m", "r", (Download("f", "f", len(CONTENT), hashlib.sha256(CONTENT).hexdigest()),)
)


class Hub(BaseHTTPRequestHandler):
    """Serves `server.content`, and drops the line when `server.budget` bytes are spent."""

    def do_GET(self):
        start = int(self.headers["Range"].removeprefix("bytes=").rstrip("-"))
        self.server.starts.append(start)
        self.send_response(206)
        self.send_header("Content-Length", len(CONTENT) - start)
        self.end_headers()
        self.server.budget -= self.wfile.write(self.server.content[start:][: self.server.budget])


@pytest.fixture
def hub(monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.content, server.budget, server.starts = CONTENT, 10**6, []
        url = f"http://127.0.0.1:{server.server_port}/f"
        monkeypatch.setattr(download, "hf_hub_url", lambda *_, **__: url)
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_an_interrupted_download_carries_on_and_is_then_never_repeated(hub, tmp_path):
    hub.budget = 3000
    with pytest.raises(UserError, match="cannot download"):
        install({MODEL: tmp_path / "m"})
    assert not (tmp_path / "m").exists()
    hub.budget, hub.starts = 10**6, []
    install({MODEL: tmp_path / "m"})
    install({MODEL: tmp_path / "m"})
    assert ((tmp_path / "m/f").read_bytes(), hub.starts) == (CONTENT, [3000])


def test_a_damaged_download_is_thrown_away(hub, tmp_path):
    hub.content = CONTENT[::-1]
    with pytest.raises(UserError, match="arrived damaged"):
        install({MODEL: tmp_path / "m"})
    hub.content = CONTENT
    install({MODEL: tmp_path / "m"})
    assert (tmp_path / "m/f").read_bytes() == CONTENT
