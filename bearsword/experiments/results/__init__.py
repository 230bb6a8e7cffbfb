"""A results folder: its store, its CSV files, and the same on the terminal."""

__all__ = [
    "columns",
    "csv_lines",
    "csv_text",
    "details",
    "files",
    "rows",
    "run_result",
    "store",
    "tables",
    "terminal",
    "users",
]
