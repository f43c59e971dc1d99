"""Keeps a trunk's addresses fresh, and us registered with it (RFC 3261 §10.2)."""

import asyncio
import logging
import random
import time
from secrets import token_hex
from urllib.parse import quote

from ivr.errors import UserError
from ivr.telephony.address import Address, UdpSocket
from ivr.telephony.client import TRANSACTION_S, Client
from ivr.telephony.config import Trunk
from ivr.telephony.network import Network
from ivr.telephony.sip import Dialog, Message, parameter, uri_of

_log = logging.getLogger(__name__)

_LOOK_UP_S = 60.0
_KEEP_ALIVE_S = 20.0  # routers forget a UDP flow after as little as 30 s
_FIRST_RETRY_S, _LAST_RETRY_S = 2.0, 60.0
_BAD_LOGIN_RETRY_S = 300.0  # at the longest: PBXs ban an address that keeps failing
_GOODBYE_S = 1.0


def registrar_dialog(trunk: Trunk) -> Dialog:
    domain = trunk.domain or trunk.host
    us = f"<sip:{quote(trunk.username or 'ivr', '+')}@{domain}>"
    return Dialog(token_hex(12), f"{us};tag={token_hex(4)}", us, f"sip:{domain}")


def refusal_cause(response: Message | None) -> str:
    if response is None:
        return "no answer; check its host and port, and the firewall"
    if _is_bad_login(response):
        return f"{response.start[8:]!r}; check the username and password"
    return repr(response.start[8:])


def _is_bad_login(response: Message | None) -> bool:
    return response is not None and response.status in (401, 403, 404, 407)


def _seconds(text: str | None) -> int | None:
    return int(text) if text and text.isascii() and text.isdigit() and len(text) < 11 else None


class Registration:
    def __init__(self, name: str, network: Network, socket: UdpSocket, client: Client) -> None:
        self.trunk = network.config.trunks[name]
        self.name = name
        #: Set once the trunk's addresses have been looked up, or could not be.
        self.looked_up = asyncio.Event()
        self._network = network
        self._socket = socket
        self._client = client
        self._dialog = registrar_dialog(self.trunk)
        self._expires_s = max(1, round(self.trunk.expires))
        self._until_s = 0.0
        self._failures = 0
        self._registrar: Address | None = None

    @property
    def is_registered(self) -> bool:
        return time.monotonic() < self._until_s

    async def run(self) -> None:
        while True:
            due_s = time.monotonic() + await self._refresh()
            while (left_s := due_s - time.monotonic()) > _KEEP_ALIVE_S:
                await asyncio.sleep(_KEEP_ALIVE_S)
                if self._registrar and self.is_registered:
                    self._socket.send(b"\r\n\r\n", self._registrar)
            await asyncio.sleep(left_s)

    async def end(self) -> None:
        if self._registrar and self.is_registered:
            await self._register(self._registrar, 0, _GOODBYE_S)

    async def _refresh(self) -> float:
        """Gives the seconds until the next time."""
        try:
            await self._network.look_up(self.name)
        except UserError as error:
            if not self._network.trunks[self.name]:
                return self._failed(str(error), _LAST_RETRY_S)
        finally:
            self.looked_up.set()
        if not self.trunk.registers:
            return _LOOK_UP_S
        addresses = self._network.trunks[self.name]
        if self._failures or self._registrar not in addresses:
            self._registrar = addresses[self._failures % len(addresses)]
        assert self._registrar
        response = await self._register(self._registrar, self._expires_s)
        if response and response.status == 423:  # Interval Too Brief
            self._expires_s = _seconds(response.get("min-expires")) or 2 * self._expires_s
            response = await self._register(self._registrar, self._expires_s)
        if response is None or (response.status or 0) >= 300:
            longest_s = _BAD_LOGIN_RETRY_S if _is_bad_login(response) else _LAST_RETRY_S
            return self._failed(f"cannot register: {refusal_cause(response)}", longest_s)
        if not self.is_registered or self._failures:
            _log.info("trunk %s: registered at %s", self.name, self._registrar)
        granted_s = self._granted_s(response, self._contact(self._registrar))
        self._until_s, self._failures = time.monotonic() + granted_s, 0
        return max(granted_s / 2, granted_s - 2 * TRANSACTION_S)

    def _failed(self, cause: str, longest_s: float) -> float:
        pause_s = min(_FIRST_RETRY_S * 2.0 ** min(self._failures, 10), longest_s)
        pause_s *= random.uniform(0.8, 1)
        self._failures += 1
        _log.error("trunk %s: %s; trying again in %.0f s", self.name, cause, pause_s)
        return pause_s

    def _contact(self, registrar: Address) -> str:
        return f"sip:{quote(self.trunk.username or '', '+')}@{self._network.seen_from(registrar)}"

    async def _register(
        self, registrar: Address, expires_s: int, timeout_s: float = TRANSACTION_S
    ) -> Message | None:
        request = self._dialog.request(
            "REGISTER",
            self._network.seen_from(registrar),
            ("Contact", f"<{self._contact(registrar)}>"),
            ("Expires", str(expires_s)),
            ("User-Agent", "ivr"),
        )
        self._dialog.sequence += 2  # the numbers that answers to challenges may take
        return await self._client.request(request, registrar, self.trunk.login, timeout_s)

    def _granted_s(self, response: Message, ours: str) -> int:
        """The answer lists every phone of the account, and may have changed our address."""
        contacts = response.all("contact")
        contacts = [c for c in contacts if uri_of(c).partition(";")[0] == ours] or contacts
        stated = [parameter(contact, "expires") or response.get("expires") for contact in contacts]
        granted = filter(None, map(_seconds, stated or [response.get("expires")]))
        return min([*granted, self._expires_s])
