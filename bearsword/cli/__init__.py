"""The `bearsword` command, one file for each subcommand."""
