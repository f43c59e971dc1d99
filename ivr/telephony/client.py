"""Sends SIP requests over UDP until they are answered (RFC 3261 §17.1)."""

import asyncio
from contextlib import suppress

from ivr.telephony.address import Address, UdpSocket
from ivr.telephony.digest import authorization
from ivr.telephony.sip import Message, new_branch

TRANSACTION_S = 32.0  # timers B and F: how long a message may still be retransmitted
_T1_S, _T2_S = 0.5, 4.0
_CHALLENGES = 2  # a proxy's and a registrar's, or a stale nonce


class Client:
    def __init__(self, socket: UdpSocket) -> None:
        self._socket = socket
        self._waiting: dict[tuple[str, str], asyncio.Future[Message]] = {}

    def receive(self, response: Message) -> bool:
        """Whether it answers a request that is still waiting."""
        final = self._waiting.get((response.branch, response.method))
        if final and not final.done() and (response.status or 0) >= 200:
            final.set_result(response)
        return final is not None

    async def request(
        self,
        request: Message,
        to: Address,
        login: tuple[str, str] | None = None,
        timeout_s: float = TRANSACTION_S,
    ) -> Message | None:
        """The final response, or None if none came."""
        response = await self._transact(request, to, timeout_s)
        for _ in range(_CHALLENGES):
            if not (response and login and (header := authorization(request, response, login))):
                break
            request = request.copy()
            request.put(*header)
            request.put("Via", request.get("via").replace(request.branch, new_branch()))
            request.put("CSeq", f"{request.sequence + 1} {request.method}")
            response = await self._transact(request, to, timeout_s)
        return response

    async def _transact(self, request: Message, to: Address, timeout_s: float) -> Message | None:
        key, pause_s = (request.branch, request.method), _T1_S
        final = self._waiting[key] = asyncio.Future()
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(timeout_s):
                    while not final.done():
                        self._socket.send(bytes(request), to)
                        await asyncio.wait([final], timeout=pause_s)
                        pause_s = min(2 * pause_s, _T2_S)
            return final.result() if final.done() else None
        finally:
            self._waiting.pop(key, None)
