"""Which cells of a live kernel have failed, and not been run again."""

from typing import Any

from IPython import get_ipython


class FailedCells:
    """From its making on. Outside IPython there are none."""

    latest: "FailedCells | None" = None

    def __init__(self) -> None:
        self.first_lines: dict[str, str] = {}
        if shell := get_ipython():
            if earlier := FailedCells.latest:
                shell.events.unregister("pre_run_cell", earlier._before)
                shell.events.unregister("post_run_cell", earlier._after)
            shell.events.register("pre_run_cell", self._before)
            shell.events.register("post_run_cell", self._after)
            FailedCells.latest = self

    def _before(self, cell: Any) -> None:
        self.first_lines.pop(cell.cell_id or cell.raw_cell, None)

    def _after(self, result: Any) -> None:
        if result and not result.success:
            cell = result.info
            self.first_lines[cell.cell_id or cell.raw_cell] = cell.raw_cell.strip().partition("\n")[
                0
            ]
