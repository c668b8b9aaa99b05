"""What the Findings tab asks of `Lattice.rank`."""

from dataclasses import dataclass, replace

from ersm.frontend import ErsmError, Lattice


@dataclass(frozen=True)
class RankSettings:
    """The fields are `rank`'s parameters. They last from step to step, and from target to target."""

    low: bool = False
    depth: int = 3
    top: int = 20
    min_size: int = 10
    ignore: tuple[str, ...] = ()
    plain: bool = False

    def within(self, lattice: Lattice) -> "RankSettings":
        """The same for newer data, less the ignored names that are gone from it."""
        return replace(self, ignore=tuple(name for name in self.ignore if _can_ignore(lattice, name)))

    def arguments(self) -> list[str]:
        """The flags of `ersm-tui` that give these settings."""
        words = [f"--{name}" for name in ("low", "plain") if getattr(self, name)]
        for name in ("depth", "top", "min_size"):
            if getattr(self, name) != getattr(RankSettings, name):
                words += [f"--{name.replace('_', '-')}", str(getattr(self, name))]
        return [*words, "--ignore", ", ".join(self.ignore)] if self.ignore else words


def _can_ignore(lattice: Lattice, name: str) -> bool:
    try:
        lattice.ignorable(name)
    except ErsmError:
        return False
    return True
