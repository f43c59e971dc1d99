"""Who may call us, and at which address each peer reaches us."""

import asyncio
from ipaddress import IPv4Address

from ivr.errors import UserError
from ivr.telephony.address import ANY, Address, local_host
from ivr.telephony.config import TelephonyConfig


def listening_address(config: TelephonyConfig) -> Address:
    """Refuses settings that would let anyone call, or that cannot carry the calls."""
    address = Address.resolve(config.listen)
    if not (IPv4Address(address.host).is_loopback or config.allow or config.trunks):
        raise UserError(
            f"anyone could call {address}: name your PBX or carrier under `allow` or `trunks` "
            "in ivr.yaml"
        )
    first, last = config.rtp_ports
    if last - first + 1 < 2 * config.max_calls:
        raise UserError(
            f"rtp_ports {first}-{last} is too few for {config.max_calls} calls, which take two each"
        )
    return address


class Network:
    def __init__(self, config: TelephonyConfig, address: Address) -> None:
        self.config = config
        self.address = address
        public = config.public_address
        self.public = Address.resolve(public, address.port) if public else None
        #: By trunk, as of the last look-up that worked.
        self.trunks: dict[str, list[Address]] = {name: [] for name in config.trunks}

    async def look_up(self, trunk: str) -> None:
        host = Address.parse(self.config.trunks[trunk].host)
        self.trunks[trunk] = await asyncio.to_thread(host.look_up)

    def allows(self, host: str) -> bool:
        if not (self.config.allow or self.trunks):
            return True  # then we listen on loopback alone
        return any(IPv4Address(host) in network for network in self.config.allow) or any(
            address.host == host for addresses in self.trunks.values() for address in addresses
        )

    def seen_from(self, peer: Address) -> Address:
        local = self.config.local_networks
        if self.public and not any(IPv4Address(peer.host) in network for network in local):
            return self.public
        if self.address.host == ANY:
            return Address(local_host(peer), self.address.port)
        return self.address

    def trunk_for(self, host: Address) -> str | None:
        """The trunk that a destination at `host`, a name or an address, belongs to."""
        for name, trunk in self.config.trunks.items():
            names = [Address.parse(text) for text in (trunk.host, trunk.domain) if text]
            if host in names + self.trunks[name]:
                return name
        return None
