"""The figures printed in the two articles, for comparison."""

from typing import Any

import yaml

from analysis import paths

ARTICLE_TEST_SEASONS = range(1998, 2017)


def published() -> dict[str, Any]:
    """Return the figures and the settings printed in the two articles.

    Returns:
        Werner's `season`, `cutoff`, `home_odds` and `first_test_season`; his `teams` and `pitchers` scores; each
        model's `accuracy` and `brier` score; and his `visitor_picks` and `examples`. `roberts` has the `seasons`,
        `priors` and `margin_bins` of the other article. `forecast` has the daily forecast's `last_tuning_season`
        and `last_seen_season`.

    Example:
        >>> an.published()["teams"]["BOS"]
        2.57
    """
    return yaml.safe_load((paths.BOOK_DIRECTORY / "data" / "published.yml").read_text(encoding="utf-8"))
