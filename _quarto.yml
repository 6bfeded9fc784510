# Every setting of the analysis. A blank one takes its default.
analysis:
  seasons: 2019-2025       # to rank: years, ranges, or current
  test_seasons: 2017-2025  # postseasons to test on, beside the Poisson article's own
  featured:          # the season to lead with; blank for the last one ranked
  as_of:             # a date, to show its season as it stood that morning
  cutoff:            # starts that a pitcher must exceed; blank scales 15 to the season's length
  home_odds: 1.17    # the Poisson article's factor on the home team's odds
  learn_spread: true # lead with rankings that learn how much teams differ; false is the article's prior
  ability_sd: 1      # the prior on abilities, or on their spread
  home_sd: 1         # the prior on the home advantage
  margin_bins: [1, 2, 5]  # the smallest margin of each size of win
  draws: 2000
  seed: 2016
  simulations: 100000      # seasons played out for the playoff odds

project:
  type: book
  output-dir: _site
  execute-dir: project
  pre-render: python -m analysis before-render
  post-render: python -m analysis after-render

book:
  title: How good are they?
  subtitle: Ratings and forecasts for baseball teams and pitchers
  author: The matchups project
  output-file: report
  downloads: [pdf]
  page-navigation: true
  page-footer: 'The information used here was obtained free of charge from and is copyrighted by Retrosheet. Interested parties may contact Retrosheet at \"www.retrosheet.org\".'
  chapters:
    - index.qmd
    - part: The season  # for the web alone, and unnumbered, so that the site and the PDF number the study alike
      chapters:
        - chapters/today.qmd
        - chapters/odds.qmd
        - chapters/club.qmd
        - chapters/matchup.qmd
    - part: The study
      chapters:
        - chapters/poisson.qmd
        - chapters/postseason.qmd
        - chapters/repair.qmd
        - chapters/rankings.qmd
        - chapters/players.qmd
        - chapters/forecast.qmd
        - chapters/history.qmd
  appendices:
    - chapters/data.qmd
    - chapters/methods.qmd

bibliography: assets/references.bib
link-citations: true
filters:
  - {at: pre-ast, path: assets/when.lua}
  - {at: pre-ast, path: assets/web-only.lua}
number-depth: 1
jupyter: python3

execute:
  freeze: auto
  daemon: false
  warning: false

format:
  html:
    theme:
      light: [default, assets/theme.scss]
      dark: [default, assets/theme.scss, assets/dark.scss]
    respect-user-color-scheme: true
    html-math-method: mathml
    highlight-style: a11y
    code-fold: true
    fig-format: svg
    toc-location: left
    include-after-body: assets/page.html
  typst:
    fig-format: svg
    citeproc: true
    template-partials: [assets/typst-show.typ]
    filters: [assets/print.lua]
