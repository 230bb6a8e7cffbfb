"""Which addresses are on the public internet. Nothing here touches the network."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Python calls these global, or some of its versions do: Azure's service for its own machines, and the IETF's blocks.
_LOCAL = [ip_network(block) for block in ("168.63.129.16/32", "192.0.0.0/24", "2001::/23", "3fff::/20")]


def is_public(written: str) -> bool:
    """An IPv6 address that stands for an IPv4 one is judged as that.

    >>> [is_public(address) for address in ("8.8.8.8", "10.0.0.1", "::ffff:127.0.0.1")]
    [True, False, False]
    """
    address = ip_address(written)
    if isinstance(address, IPv6Address):
        if inner := IPv4Address(address.packed[-4:]) if address in _NAT64 else address.ipv4_mapped or address.sixtofour:
            return is_public(str(inner))
        if address not in _UNICAST:
            return False
    return address.is_global and not address.is_multicast and not any(address in block for block in _LOCAL)
