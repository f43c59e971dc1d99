import asyncio
import gzip
import json
import time

import pytest

from ivr.call import outbox
from ivr.call.backend import MAX_RESPONSE_BYTES, Backend
from ivr.call.outbox import Envelope, Outbox
from ivr.dialog.messages import Done, Failure, Request
from tests.call.backends import backend, drop, reply

JSON = {"Content-Type": "application/json"}
CALL = {"from": "+1412\r\n", "to": "line", "id": "abc"}


def fetch(url, method="GET", headers=(), body=None, timeout_s=20, times=1):
    async def run():
        client, request = Backend(), Request(method, url, dict(headers), body, timeout_s)
        results = [await client.fetch(request) for _ in range(times)]
        await client.close()
        return results[-1]

    return asyncio.run(run())


def dribble(handler):
    reply()(handler)
    for _ in range(200):
        handler.wfile.write(b" ")
        time.sleep(0.05)


@pytest.mark.parametrize(
    ("response", "result"),
    [
        (reply(200, b'{"a": [1]}', JSON), Done({"a": [1]})),
        (reply(200, b'\xef\xbb\xbf{"a": 1}'), Done({"a": 1})),
        (reply(201, "señor\n".encode()), Done("señor")),
        (reply(204), Done(None)),
        (reply(404), Failure(("404", "4xx"))),
        (reply(503), Failure(("503", "5xx"))),
        (reply(200, b"<html>", JSON), Failure(("bad_response",))),
        (reply(200, b"[" * 100_000, JSON), Failure(("bad_response",))),
        (reply(200, b" " * (MAX_RESPONSE_BYTES + 1)), Failure(("too_large",))),
        (
            reply(200, gzip.compress(bytes(20_000_000)), {"Content-Encoding": "gzip"}),
            Failure(("too_large",)),
        ),
        (drop, Failure(("unreachable",))),
    ],
)
def test_a_response_becomes_a_value_or_a_reason(response, result):
    with backend(response) as service:
        assert fetch(service.url) == result


def test_the_timeout_covers_the_whole_response():
    with backend(dribble) as service:
        assert fetch(service.url, timeout_s=0.3) == Failure(("timeout",))


def test_a_get_is_retried_and_a_post_never_is():
    with backend(drop, reply(200, b"1")) as service:
        assert fetch(service.url) == Done(1)
    with backend(drop, reply(200, b"1")) as service:
        assert fetch(service.url, "POST", body={"a": "é"}) == Failure(("unreachable",))
        assert [json.loads(request.body) for request in service.requests] == [{"a": "é"}]


def test_only_a_get_is_redirected_and_only_on_its_own_host():
    moved = reply(307, headers={"Location": "/new"})
    with backend(moved, reply(200, b"1")) as service:
        assert fetch(service.url) == Done(1)
    with backend(moved) as service:
        assert fetch(service.url, "POST") == Failure(("307", "3xx"))
        assert len(service.requests) == 1
    with backend(reply()) as other, backend(reply(302, headers={"Location": other.url})) as service:
        assert (fetch(service.url), other.requests) == (Failure(("302", "3xx")), [])


def test_no_cookie_passes_from_one_caller_to_the_next():
    with backend(reply(headers={"Set-Cookie": "who=first"})) as service:
        fetch(service.url, times=2)
        assert "Cookie" not in service.requests[1].headers


def test_a_value_cannot_add_a_header():
    with backend(reply()) as service:
        assert fetch(service.url, headers={"X-A": "a\r\nX-B: b"}) == Failure(("bad_request",))
        assert service.requests == []


def run_outbox(folder, until, envelope=None):
    async def run():
        client = Backend()
        box = Outbox(folder, client, lambda: {"token": "hunter/2"})
        box.resume()
        kept = envelope and await box.keep(b"RIFF", envelope, lambda t: t.replace("4321", "x"))
        async with asyncio.timeout(30):
            while not until(box):  # noqa: ASYNC110
                await asyncio.sleep(0.01)
        await box.close()
        await client.close()
        return kept

    return asyncio.run(run())


def test_a_message_is_retried_across_a_restart_with_no_secret_on_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(outbox, "_FIRST_RETRY_S", 0.01)
    with backend(reply(500)) as service:
        url, headers = f"{service.url}/?key=hunter%2F2&pin=4321", {"Authorization": "hunter/2"}
        run_outbox(tmp_path, lambda _: len(service.requests) >= 3, Envelope(CALL, url, headers))
        [stored] = [path.read_text() for path in tmp_path.glob("*.json")]
        assert "hunter" not in stored
        assert "pin=x" in stored
        service.replies = [reply(200, b"thanks", JSON)]
        run_outbox(tmp_path, lambda box: not box.undelivered)
    first, *_, last = service.requests
    assert (first.path, last.path) == ("/?key=hunter%2F2&pin=4321", "/?key=hunter%2F2&pin=x")
    assert (last.body, last.headers["Authorization"]) == (b"RIFF", "hunter/2")
    assert last.headers["X-Call-From"] == "+1412%0D%0A"
    assert last.headers["Idempotency-Key"] == first.headers["Idempotency-Key"]
    assert list(tmp_path.iterdir()) == []


def test_a_message_with_nowhere_to_go_stays_on_disk(tmp_path):
    assert run_outbox(tmp_path, lambda _: True, Envelope(CALL, None, {}))
    assert [path.read_bytes() for path in tmp_path.glob("*.wav")] == [b"RIFF"]


def test_a_message_that_the_disk_refuses_is_still_delivered(tmp_path, caplog):
    (folder := tmp_path / "messages").touch()
    assert not run_outbox(folder, lambda _: True, Envelope(CALL, None, {}))
    with backend(reply()) as service:
        assert run_outbox(folder, lambda box: not box.undelivered, Envelope(CALL, service.url, {}))
    assert service.requests[0].body == b"RIFF"
    assert "a message could not be saved" in caplog.text
