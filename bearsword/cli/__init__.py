"""The `bearsword` command, one file for each subcommand."""

__all__ = ["main"]
