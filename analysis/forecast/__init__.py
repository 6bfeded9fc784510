"""Pre-game forecasts, from the games and box scores of earlier dates."""
