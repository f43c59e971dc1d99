"""Finds out why calls do not arrive, or have no audio."""

import asyncio
import errno
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from ipaddress import IPv4Address
from typing import Literal, NamedTuple

from ivr.caller.phone import Phone
from ivr.errors import UserError
from ivr.telephony.address import ANY, LOOPBACK, Address, UdpSocket, local_host
from ivr.telephony.client import Client
from ivr.telephony.config import TelephonyConfig, Trunk
from ivr.telephony.network import Network, listening_address
from ivr.telephony.registration import refusal_cause, registrar_dialog
from ivr.telephony.sip import MalformedError, Message, parameter, uri_of

ANSWER_S = 4.0
_GREETING_S = 10.0
_POLL_S = 0.05


class Finding(NamedTuple):
    level: Literal["ok", "note", "problem"]
    text: str

    def __str__(self) -> str:
        return f"{self.level:<8} {self.text}"


async def examine(config: TelephonyConfig) -> AsyncIterator[Finding]:
    """Sends only to the server's own address and to the trunks that `config` names."""
    try:
        network = Network(config, listening_address(config))
    except UserError as error:
        yield Finding("problem", str(error))
        return
    async for finding in _server(network):
        yield finding
    for name, trunk in config.trunks.items():
        async for level, text in _trunk(network, name, trunk):
            yield Finding(level, f"trunk {name}: {text}")
    yield _reach(network)


def _is_loopback(host: str) -> bool:
    return IPv4Address(host).is_loopback


def _reach(network: Network) -> Finding:
    config, address = network.config, network.address
    if not _is_loopback(address.host):
        ports = "{}-{}".format(*config.rtp_ports)
        text = f"firewalls must let in UDP {address.port} (SIP) and {ports} (audio)"
        return Finding("note", f"{text}; `ivr doctor --wait 60` tries them with a real call")
    peers = [str(allowed.network_address) for allowed in config.allow]
    peers += [found.host for addresses in network.trunks.values() for found in addresses]
    text = f"only this machine can call {address}; for others, set `listen: {ANY}:{address.port}`"
    if all(map(_is_loopback, peers)):
        return Finding("note", f"{text} with `allow` or `trunks`")
    return Finding("problem", text)


@asynccontextmanager
async def _client(peer: Address) -> AsyncIterator[tuple[Client, Address]]:
    socket = UdpSocket(Address(local_host(peer), 0))
    client = Client(socket)

    def receive(datagram: bytes, _: Address) -> None:
        with suppress(MalformedError):
            client.receive(Message.parse(datagram))

    await socket.open(receive)
    try:
        yield client, socket.address
    finally:
        socket.close()


async def _ask(method: str, trunk: Trunk, peer: Address) -> Message | None:
    """A REGISTER with no Contact changes nothing, and lists the bindings (RFC 3261 §10.2.3)."""
    async with _client(peer) as (client, sender):
        request = registrar_dialog(trunk).request(method, sender)
        login = trunk.login if method == "REGISTER" else None
        return await client.request(request, peer, login, ANSWER_S)


async def _server(network: Network) -> AsyncIterator[Finding]:
    address = network.address
    try:
        UdpSocket(address).close()
    except UserError as error:
        if (code := getattr(error.__cause__, "errno", None)) != errno.EADDRINUSE:
            hint = f"; if it is your router's, listen on {ANY} and make it `public_address`"
            yield Finding("problem", str(error) + hint * (code == errno.EADDRNOTAVAIL))
            return
    else:
        yield Finding("problem", f"nothing is listening on {address}; start `ivr serve`")
        return
    here = Address(LOOPBACK, address.port) if address.host == ANY else address
    response = await _ask("OPTIONS", Trunk(host=str(here)), here)
    if response is None:
        yield Finding("problem", f"{address} is silent: ivr is starting, or another program has it")
    elif response.get("server") != "ivr":
        name = response.get("server") or response.get("user-agent") or "another SIP program"
        yield Finding("problem", f"{address} belongs to {name!r}; set `listen` to another port")
    elif response.status == 503:
        yield Finding("problem", "the server is refusing calls; its log and /healthz say why")
    else:
        yield Finding("ok", f"the server answers on {address}")
        if response.status == 403:
            yield Finding("note", f"no test call was made: {here.host} is not under `allow`")
        elif network.config.srtp == "required":
            yield Finding("note", "no test call was made: it would need SRTP")
        else:
            yield await _test_call(here)


async def _test_call(server: Address) -> Finding:
    try:
        async with Phone(f"sip:doctor@{server}", "doctor") as phone:
            for _ in range(round(_GREETING_S / _POLL_S)):
                if phone.media.loud_at_s:
                    return Finding("ok", "a test call was answered, and heard the greeting")
                await asyncio.sleep(_POLL_S)
    except UserError as error:
        return Finding("problem", f"a test call failed: {error}")
    return Finding("problem", "a test call was answered, but heard nothing; see the server's log")


async def _trunk(network: Network, name: str, trunk: Trunk) -> AsyncIterator[Finding]:
    try:
        await network.look_up(name)
    except UserError as error:
        yield Finding("problem", f"{error}; it needs an A record, since SRV records are not read")
        return
    peer = network.trunks[name][0]
    response = await _ask("REGISTER" if trunk.registers else "OPTIONS", trunk, peer)
    if response is None:
        # Some carriers that know us by our address ignore OPTIONS.
        yield Finding("problem" if trunk.registers else "note", f"{peer}: {refusal_cause(None)}")
        return
    if not trunk.registers:
        yield Finding("ok", f"{peer} answers")
    elif (response.status or 0) >= 300:
        yield Finding("problem", f"cannot register: {refusal_cause(response)}")
    else:
        yield Finding("ok", f"{peer} accepts the password")
        bound = ", ".join(repr(uri_of(contact)) for contact in response.all("contact"))
        yield Finding("ok" if bound else "note", f"calls are sent to {bound or 'nobody just now'}")
    given, seen = network.seen_from(peer).host, parameter(response.get("via"), "received")
    if seen and seen not in (given, local_host(peer)):
        yield Finding(
            "problem",
            f"it sees us as {seen!r}, but is told to send audio to {given}; set `public_address`",
        )
    elif seen and network.public and given != seen and IPv4Address(peer.host).is_private:
        yield Finding(
            "problem", f"it is nearby, but is told to send audio to {given}; set `local_networks`"
        )
