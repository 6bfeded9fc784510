project:
  type: book
  output-dir: _site
  execute-dir: project
  pre-render: python -m analysis before-render
  post-render: python -m analysis after-render

filters:
  - {at: pre-ast, path: assets/when.lua}
  - {at: pre-ast, path: assets/web-only.lua}
number-sections: false
jupyter: python3

execute:
  freeze: auto
  daemon: false
  warning: false
  echo: false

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
    template-partials: [assets/typst-show.typ]
    filters: [assets/print.lua]

book:
  author: Made with matchups
  output-file: report
  downloads: [pdf]
  page-navigation: true
  chapters:
    - index.qmd
    - chapters/games.qmd
    - chapters/matchup.qmd
    - chapters/closer.qmd
    - chapters/about.qmd
