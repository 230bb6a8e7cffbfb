"""State pointers: a tuple of arrays, of any type, behind one address.

Code that only passes the address on is compiled once for every type of state, and each call has one argument for it.
"""

from typing import Any

import numba
import numpy as np
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from bearsword.support.kernels import entry


class StatePointer:
    """The address is good for as long as this is kept. A copy of the arrays needs a new pointer."""

    def __init__(self, state: Any) -> None:
        context, self.state_type = cpu_target.target_context, numba.typeof(state)
        self._state = state
        self._buffer = np.zeros(context.get_abi_sizeof(context.get_value_type(self.state_type)), np.uint8)
        self.address = self._buffer.ctypes.data
        _fill(self.address, state)


@intrinsic  # type: ignore[untyped-decorator]
def dereference(_: Any, address: Any, kind: Any) -> Any:
    """In a kernel: the state at a pointer's address, given its Numba type."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(builder.inttoptr(values[0], context.get_value_type(kind.instance_type).as_pointer()))

    return kind.instance_type(address, kind), generate


@intrinsic  # type: ignore[untyped-decorator]
def _put(_: Any, address: Any, state: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[1], builder.inttoptr(values[0], context.get_value_type(state).as_pointer()))

    return numba.void(address, state), generate


@entry
def _fill(address: int, state: Any) -> None:
    _put(address, state)
