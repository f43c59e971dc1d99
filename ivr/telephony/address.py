"""Network addresses, and the UDP sockets on them."""

import asyncio
import re
import socket
from collections.abc import Callable
from typing import Any, NamedTuple

from ivr.errors import UserError

LOOPBACK = "127.0.0.1"
SIP_PORT = 5060


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"

    @classmethod
    def resolve(cls, text: str) -> "Address":
        found = re.fullmatch(r"([\w.-]+)(?::(\d{1,5}))?", text)
        if not found or int(found[2] or 0) > 65535:
            raise UserError(f"{text!r} is not HOST:PORT, such as {LOOPBACK}:{SIP_PORT}")
        try:
            return cls(socket.gethostbyname(found[1]), int(found[2] or SIP_PORT))
        except (OSError, UnicodeError):
            raise UserError(f"cannot find the host {found[1]!r}") from None


class UdpSocket(asyncio.DatagramProtocol):
    """Bound as soon as it is made, and read once it is opened."""

    _transport: asyncio.DatagramTransport | None = None
    _receive: Callable[[bytes, Address], None]

    def __init__(self, address: Address) -> None:
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
        try:
            self._socket.bind(address)
        except OSError as error:
            self._socket.close()
            raise UserError(f"cannot listen on {address}: {error.strerror}") from None
        self.address = Address(*self._socket.getsockname())

    async def open(self, receive: Callable[[bytes, Address], None]) -> None:
        self._receive = receive
        loop = asyncio.get_running_loop()
        self._transport, _ = await loop.create_datagram_endpoint(lambda: self, sock=self._socket)

    def datagram_received(self, data: bytes, addr: tuple[Any, ...]) -> None:
        self._receive(data, Address(*addr))

    def send(self, data: bytes, to: Address) -> None:
        if self._transport and not self._transport.is_closing():
            self._transport.sendto(data, to)

    def close(self) -> None:
        (self._transport or self._socket).close()
