"""Probabilities of series, brackets and seasons, from those of games."""
