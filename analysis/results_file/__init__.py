"""A results file, as people save it, read into the game table."""
