"""Every space of a lattice, for an export, even where it was opened to be explored on demand."""

from ersm.core import limits
from ersm.core.errors import LimitError
from ersm.explore.space import Spaces
from ersm.lattice import Lattice

_FEW = 200


def every_space(lattice: Lattice) -> Spaces:
    """A lattice that is too large to walk is mined. One too large for that is refused, with a `min_card` that fits."""
    if lattice.counts.is_live:
        try:
            return lattice.spaces()
        except LimitError:
            raise LimitError(
                f"a database is asked for at most {limits.SQL_VISITS:,} spaces. "
                "Try a larger --min-card, or export the index that ersm build makes."
            ) from None
    if lattice.is_mined or lattice.spaces_if_few(_FEW) is not None:
        return lattice.spaces()

    from ersm.mining import threshold
    from ersm.mining.listener import Listener

    mined = threshold.mine_auto(lattice.counts.context_of(()), threshold.default_memory(), Listener())
    if mined.min_card > lattice.min_card:
        raise LimitError(
            f"there are too many spaces at min_card {lattice.min_card:,}. --min-card {mined.min_card} fits; "
            "for more, export the index that ersm build makes."
        )
    whole = Lattice(lattice.counts, lattice.min_card, mined)
    # The walk numbers spaces from the top down, which reads better than the miner's order.
    return lattice.spaces() if len(whole) <= limits.BITMAP_VISITS else whole.spaces()
