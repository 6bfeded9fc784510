"""The `matchups` command: arguments in, text out."""
