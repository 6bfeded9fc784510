"""A game table becomes a fit."""
