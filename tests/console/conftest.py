import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

from ivr.site.example import copy_example

_OFFLINE = """--disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync""".split()
_PATIENCE_MS = 120_000  # the console gives way to everything else on the machine


@pytest.fixture
def bank(tmp_path):
    copy_example(tmp_path / "bank")
    return tmp_path / "bank"


@pytest.fixture
def browse():
    """Opens a page in Chromium, which may meet no script error and ask no other host."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    expect.set_options(timeout=_PATIENCE_MS)

    @contextmanager
    def browse(url, microphone=None):
        flags = ["--use-fake-ui-for-media-stream", "--use-fake-device-for-media-stream"]
        flags += [f"--use-file-for-fake-audio-capture={microphone}"] if microphone else []
        faults, requests = [], []
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium, args=_OFFLINE + flags)
            page = browser.new_page()
            page.set_default_timeout(_PATIENCE_MS)
            page.on("pageerror", faults.append)
            page.on("console", lambda line: line.type == "error" and faults.append(line.text))
            page.on("request", lambda request: requests.append(request.url))
            page.goto(url)
            yield page
            browser.close()
        assert not faults
        assert all(other.startswith((url.partition("?")[0], "data:")) for other in requests)

    return browse
