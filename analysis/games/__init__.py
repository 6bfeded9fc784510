"""The game table: its schema, filters, a row per side, standings, names, clubs and simulation."""
