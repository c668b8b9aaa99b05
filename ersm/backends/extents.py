"""The resources of each concept as a Roaring bitmap, made when it is first asked for."""

from array import array
from collections import Counter
from functools import cached_property

import numpy as np
from pyroaring import BitMap

from ersm.core.arrays import NOTHING, Array, Ragged
from ersm.model.context import Context

_SCANS_BEFORE_SORTING = 6  # sorting a block costs about this many scans, and serves all of its concepts


def bitmap_of(resources: Array) -> BitMap:
    return BitMap(array("I", resources.astype(np.uint32, copy=False).tobytes()), optimize=False)


def members(bitmap: BitMap) -> Array:
    return np.frombuffer(bitmap.to_array(), np.uint32).astype(np.intp)


class Extents:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._resources_by_class: dict[int, Ragged] = {}
        self._scans = Counter[int]()
        self._bitmaps: dict[int, BitMap] = {}

    @cached_property
    def _classes_by_concept(self) -> Ragged:
        return self._context.classes.transposed(len(self._context.schema))

    def __getitem__(self, concept: int) -> BitMap:
        if concept not in self._bitmaps:
            self._bitmaps[concept] = bitmap_of(self._resources(concept))
        return self._bitmaps[concept]

    def has_all(self, concepts: Array) -> bool:
        return all(map(self._bitmaps.__contains__, concepts.tolist()))

    def _resources(self, concept: int) -> Array:
        classes = self._classes_by_concept[concept]
        if not len(classes):
            return NOTHING
        number = int(self._context.first_classes.searchsorted(classes[0], side="right")) - 1
        block, classes = self._context.blocks[number], classes - self._context.first_classes[number]
        self._scans[number] += 1
        if self._scans[number] <= _SCANS_BEFORE_SORTING:
            is_wanted = np.zeros(len(block.classes), bool)
            is_wanted[classes] = True
            codes = block.codes[:]
            return np.flatnonzero(codes == int(classes[0]) if len(classes) == 1 else is_wanted.take(codes))
        if number not in self._resources_by_class:
            by_resource = Ragged(np.arange(len(block.codes) + 1), block.codes)
            self._resources_by_class[number] = by_resource.transposed(len(block.classes))
        by_class = self._resources_by_class[number]
        if len(classes) > 32:
            return by_class.take(classes).items
        return np.concatenate([by_class[member] for member in classes.tolist()])
