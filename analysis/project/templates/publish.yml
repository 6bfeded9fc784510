# Renders the report and publishes it on GitHub Pages. In the repository's settings:
#   - under Pages, set the source to GitHub Actions;
#   - under Actions variables, set MATCHUPS_PACKAGE to what you gave pip: a git URL, or a wheel in this repository.
name: Publish
on:
  schedule:
    - cron: "17 11 * 3-11 *" # Daily from March to November, after the night's games
    - cron: "17 11 * 12,1,2 1" # Mondays in winter
  push:
    branches: [main]
  workflow_dispatch:
permissions:
  contents: write
  pages: write
  id-token: write
concurrency: pages
defaults:
  run:
    shell: bash -el {0}
jobs:
  publish:
    runs-on: ubuntu-latest
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.ref }} # The branch's tip, with the forecasts that a previous run has just committed
      - uses: mamba-org/setup-micromamba@v3
        with:
          environment-file: environment.yml
          create-args: font-ttf-noto-cjk
          cache-environment: true
          cache-environment-key: environment-${{ hashFiles('requirements.txt') }}
      - uses: actions/cache@v6
        with:
          path: |
            data/downloads
            ~/.cache/matchups
          key: matchups-${{ github.run_id }}
          restore-keys: matchups-
      - run: pip install "${PACKAGE:?Set the Actions variable MATCHUPS_PACKAGE}"
        env:
          PACKAGE: ${{ vars.MATCHUPS_PACKAGE }}
      - run: matchups render
        env:
          MATCHUPS_REQUIRE_CURRENT: 1 # Fail instead of publishing an older season
      - name: Commit the published forecasts
        if: github.ref_type == 'branch'
        run: |
          git config user.name "github-actions[bot]"
          git config user.email "41898282+github-actions[bot]@users.noreply.github.com"
          if [ -f data/forecasts.csv ]; then git add data/forecasts.csv; fi
          if ! git diff --cached --quiet; then
            git commit --message "Record the day's forecasts"
          elif [ -z "$(git log -1 --since='45 days ago')" ]; then
            # GitHub turns a schedule off after 60 days with no commit, and winter has no forecasts.
            git commit --allow-empty --message "Keep the publishing schedule enabled"
          else
            exit 0
          fi
          git push || { git pull --rebase --autostash && git push; }
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _site
      - id: deploy
        uses: actions/deploy-pages@v5
