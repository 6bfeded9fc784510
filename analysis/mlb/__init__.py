"""Retrosheet, the MLB Stats API and FiveThirtyEight, read into games and box scores."""
