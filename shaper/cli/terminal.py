"""How the measuring commands print."""

from rich.console import Console
from rich.table import Table


def plain_console(*, stderr: bool = False) -> Console:
    """Names and messages come from data, so nothing in them is read as markup."""
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def figures_table(first: str, *figures: str) -> Table:
    """Where the terminal is narrow, the first column folds and the figures stay whole."""
    table = Table(box=None, header_style="bold", pad_edge=False)
    table.add_column(first, overflow="fold")
    for title in figures:
        table.add_column(title, justify="right", no_wrap=True)
    return table
