"""Scores of forecasts, and backtests of models."""
