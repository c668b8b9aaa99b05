"""Growing a state's arrays between two slices of work, since a kernel allocates nothing."""

from typing import Any, NamedTuple, TypeVar

import numpy as np

State = TypeVar("State", bound=NamedTuple)


def with_room(state: State, lengths: dict[str, int]) -> State:
    """A kernel's state in which the arrays whose names start as in `lengths` are at least that long."""
    longer: dict[str, Any] = {}
    for prefix, length in lengths.items():
        for name, array in state._asdict().items():
            if name.startswith(prefix) and len(array) < length:
                longer[name] = np.zeros((2 * length + 1024, *array.shape[1:]), array.dtype)
                longer[name][: len(array)] = array
    return state._replace(**longer)
