"""A tuple of arrays, of any type, as one array of bytes.

Code that only passes a parcel on is compiled once for every kind of content, and Python hands it over as one argument.
A parcel holds the arrays' addresses. So keep them alive beside it, and make a new one for a copy of them.
"""

from typing import Any

import numba
import numpy as np
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from bearsword.support.kernels import Array, direct, entry, type_of


class Parcels:
    """For contents of one type, which takes long to work out."""

    def __init__(self, example: Any) -> None:
        context, self.content_type = cpu_target.target_context, numba.typeof(example)
        self._size = context.get_abi_sizeof(context.get_value_type(self.content_type))
        self._fill = direct(_fill, (*type_of(np.zeros(1, np.uint8)), self.content_type))

    def of(self, content: Any) -> Array:
        parcel = np.zeros(self._size, np.uint8)
        self._fill(parcel, content)
        return parcel


@intrinsic  # type: ignore[untyped-decorator]
def opened(_: Any, parcel: Any, kind: Any) -> Any:
    """In a kernel: the content, given its Numba type."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_inside(context, builder, parcel, values[0], kind.instance_type), align=1)

    return kind.instance_type(parcel, kind), generate


@intrinsic  # type: ignore[untyped-decorator]
def _put(_: Any, parcel: Any, content: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[1], _inside(context, builder, parcel, values[0], content), align=1)

    return numba.void(parcel, content), generate


def _inside(context: Any, builder: Any, parcel_type: Any, parcel: Any, kind: Any) -> Any:
    start = context.make_array(parcel_type)(context, builder, parcel).data
    return builder.bitcast(start, context.get_value_type(kind).as_pointer())


@entry
def _fill(parcel: Array, content: Any) -> None:
    _put(parcel, content)
