"""The rules of the address guard: which zone an IP address is in, and which zones a page may lead to.

They are pure functions. `connections` applies them.
"""

import ipaddress
from enum import StrEnum


class NetworkZone(StrEnum):
    """The kind of address that bytes came from. The values are stored."""

    PUBLIC = "public"
    PRIVATE = "private"
    LOOPBACK = "loopback"
    RESERVED = "reserved"
    """Link-local, multicast and cloud metadata addresses. No page may lead there."""
    FILE = "file"


ANYWHERE = frozenset(NetworkZone)
"""The zones that a source may be in if the user named it."""

# Metadata services outside the link-local ranges: Azure, Alibaba, Oracle, and AWS and Google over IPv6.
_METADATA = frozenset(
    map(ipaddress.ip_address, ("168.63.129.16", "100.100.100.200", "192.0.0.192", "fd00:ec2::254", "fd20:ce::254"))
)
# IPv6 prefixes whose last 32 bits are the IPv4 address that the packet ends up at: mapped, compatible and NAT64.
_CARRIERS = tuple(map(ipaddress.IPv6Network, ("::ffff:0:0/96", "::/96", "64:ff9b::/96")))


def zone_of(written: str) -> NetworkZone:
    """Return the zone of an IP address, written as the resolver or a socket writes it."""
    address = ipaddress.ip_address(written.partition("%")[0])
    if isinstance(address, ipaddress.IPv6Address) and not address.is_loopback:
        carried = any(address in prefix for prefix in _CARRIERS)
        address = ipaddress.IPv4Address(int(address) & 0xFFFFFFFF) if carried else address.sixtofour or address
    if address.is_loopback:
        return NetworkZone.LOOPBACK
    if address in _METADATA or address.is_link_local or address.is_multicast or address.is_reserved:
        return NetworkZone.RESERVED
    if int(address) < 1 << 24:  # 0.0.0.0/8, which Linux takes for this machine
        return NetworkZone.RESERVED
    is_public = address.is_global and not getattr(address, "is_site_local", False)
    return NetworkZone.PUBLIC if is_public else NetworkZone.PRIVATE


def within_reach(origin: NetworkZone) -> frozenset[NetworkZone]:
    """Return the zones that a page from `origin` may lead to, by link, redirect or script."""
    if origin is NetworkZone.FILE:
        return frozenset({NetworkZone.FILE})
    return frozenset({NetworkZone.PUBLIC, origin}) - {NetworkZone.RESERVED}
