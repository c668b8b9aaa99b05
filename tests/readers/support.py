import numpy as np
import pytest

from ersm import ErsmError, api
from tests.conftest import SAMPLES

ORDERS = SAMPLES / "orders.csv"
PHOTOS = SAMPLES / "photos"


def context_of(source, notes=None, **options):
    return api.read_context(source, api.read_options(options), [] if notes is None else notes)


def named_views(source, **options):
    """Each resource's name and lowest concepts, in the input's order."""
    context = context_of(source, **options)
    resources = np.argsort(context.positions)
    return list(zip(context.names(resources), map(set, context.schema.views(context.rows(resources))), strict=True))


def views(source, **options):
    return [view for _, view in named_views(source, **options)]


def notes_of(source, **options):
    notes = []
    context_of(source, notes, **options)
    return "\n".join(notes)


def refused(source, **options):
    with pytest.raises(ErsmError) as caught:
        context_of(source, **options)
    return str(caught.value)
