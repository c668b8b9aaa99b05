"""Starts `ersm-tui`."""

import gc


def main() -> None:
    gc.disable()  # until the app runs: loading makes many objects and no garbage
    from ersm_tui import launch

    launch.main()


if __name__ == "__main__":
    main()
