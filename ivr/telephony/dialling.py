"""Places the second leg of a bridge."""

import asyncio
import logging
import re
import time
from collections.abc import Mapping
from secrets import token_hex
from urllib.parse import quote

from ivr.errors import UserError
from ivr.telephony.address import Address
from ivr.telephony.admission import Admission
from ivr.telephony.config import Trunk
from ivr.telephony.leg import HungUpError, Leg
from ivr.telephony.network import Network
from ivr.telephony.pool import Pool
from ivr.telephony.sip import host_of, user_of
from ivr.telephony.wire import Invitation

_log = logging.getLogger(__name__)

_MOST_LEGS = 4  # for each caller, counting cancelled ones that the library has not yet let go
_NAME_LENGTH = 64
_NOT_UDP = re.compile(r";transport=(?!udp)", re.IGNORECASE)
_BOOKING_TRIES, _BOOKING_PAUSE_S = 20, 0.1


class Dialler:
    def __init__(self, network: Network, admission: Admission, pool: Pool) -> None:
        self._network = network
        self._admission = admission
        self._pool = pool

    async def dial(
        self, origin: Address, uri: str, caller_id: str, headers: Mapping[str, str]
    ) -> Leg:
        """`origin` is where the caller came from, and where a tel: URI is sent."""
        name, peer = await self._route(uri, origin)
        trunk = self._network.config.trunks.get(name)
        caller, asserted = identity(caller_id, trunk, self._network.seen_from(peer).host)
        invitation = Invitation(f"<{uri}>", {**headers, **asserted}, caller, token_hex(12), name)
        for _ in range(_BOOKING_TRIES):
            # Callers keep all their places: a bridge's leg gets one of its own, on any worker.
            most = (1 + _MOST_LEGS) * self._network.config.max_calls
            await self._pool.grow(min(self._admission.places_needed + 1, most))
            if booking := self._admission.book(invitation.call_id, peer, False, time.monotonic()):
                booking.login = trunk.login if trunk else None
                return self._pool.workers[booking.line].dial(booking, invitation)
            await asyncio.sleep(_BOOKING_PAUSE_S)
        _log.error("cannot dial: no line worker has room")
        raise HungUpError("503")

    async def _route(self, uri: str, origin: Address) -> tuple[str, Address]:
        """The trunk, if the destination is at one, and the address."""
        try:
            host = Address.parse(host_of(uri)) if host_of(uri) else origin
            name = self._network.trunk_for(host)
            if uri.startswith("sips:") or (name is None and _NOT_UDP.search(uri)):
                raise UserError("a bridge uses UDP; for TCP or TLS, make Kamailio its trunk")
            if name is None:
                return "", (await asyncio.to_thread(host.look_up))[0]
            if not self._network.trunks[name]:
                await self._network.look_up(name)
        except UserError as error:
            _log.error("cannot dial: %s", error)
            raise HungUpError("503") from None
        addresses = self._network.trunks[name]
        return name, host if host in addresses else addresses[0]


def identity(caller_id: str, trunk: Trunk | None, our_host: str) -> tuple[str, dict[str, str]]:
    """The From header, and any others, for a caller ID: a number, a URI or `Name <number>`."""
    found = re.fullmatch(r"([^<]*)<([^<>]*)>\s*", caller_id)
    name, number = (found[1], found[2]) if found else ("", caller_id)
    if re.match(r"(sips?|tel):", number):
        number = user_of(number)
    elif re.fullmatch(r"[+\d ().-]+", number):
        number = re.sub(r"[ ().-]", "", number)
    domain = (trunk.domain or trunk.host) if trunk else our_host

    def address(shown: str, user: str) -> str:
        shown = "".join(c for c in shown if c.isprintable() and c not in '"\\<>').strip()
        uri = f"<sip:{quote(user[:_NAME_LENGTH], '+*') or 'anonymous'}@{domain}>"
        return f'"{shown[:_NAME_LENGTH]}" {uri}' if shown else uri

    if trunk and trunk.username:  # a PBX knows its extensions by their From
        asserted = {"P-Asserted-Identity": address(name, number)}
        return address(name or number, trunk.username), asserted
    return address(name, number), {}
