"""A tuple of arrays, of any type, behind one address.

Code that only passes the address on is compiled once for every kind of content, and each call has one argument for it.
A parcel holds its arrays' addresses, so a copy of them needs a new one.
"""

from typing import Any, NamedTuple

import numba
import numpy as np
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from bearsword.support.kernels import Array, direct, entry


class Parcel(NamedTuple):
    """The address is good for as long as this is kept."""

    address: int
    room: Array
    content: Any


class Parcels:
    """For contents of one type, which takes long to work out."""

    def __init__(self, example: Any) -> None:
        context, self.content_type = cpu_target.target_context, numba.typeof(example)
        self._size = context.get_abi_sizeof(context.get_value_type(self.content_type))
        self._fill = direct(_fill, (numba.int64, self.content_type))

    def of(self, content: Any) -> Parcel:
        room = np.zeros(self._size, np.uint8)
        self._fill(room.ctypes.data, content)
        return Parcel(room.ctypes.data, room, content)


@intrinsic  # type: ignore[untyped-decorator]
def opened(_: Any, address: Any, kind: Any) -> Any:
    """In a kernel: a parcel's content, given its Numba type."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(builder.inttoptr(values[0], context.get_value_type(kind.instance_type).as_pointer()))

    return kind.instance_type(address, kind), generate


@intrinsic  # type: ignore[untyped-decorator]
def _put(_: Any, address: Any, content: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[1], builder.inttoptr(values[0], context.get_value_type(content).as_pointer()))

    return numba.void(address, content), generate


@entry
def _fill(address: int, content: Any) -> None:
    _put(address, content)
