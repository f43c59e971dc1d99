"""Real calls: SIP and RTP on loopback, to a running `ivr serve`."""

from pathlib import Path

import pytest

from tests.processes import serving

DIALOG = Path(__file__).with_name("line.yaml")


@pytest.fixture(scope="package")
def server(models):
    with serving(DIALOG) as server:
        yield server
