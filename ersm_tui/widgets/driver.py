"""Textual's driver, for a terminal that already shows the first frame."""

from textual.driver import Driver
from textual.drivers.linux_driver import LinuxDriver

from ersm_tui.terminal import ALTERNATE_SCREEN, PosixTerminal


def driver_for(terminal: PosixTerminal) -> type[Driver]:
    class TakingOver(LinuxDriver):
        def write(self, data: str) -> None:
            if not (terminal.has_first_frame and data == ALTERNATE_SCREEN):  # entering it again would clear it
                super().write(data)

        def start_application_mode(self) -> None:
            super().start_application_mode()  # type: ignore[no-untyped-call]
            if terminal.has_first_frame:
                terminal.has_first_frame, self.attrs_before = False, terminal.modes

    return TakingOver
