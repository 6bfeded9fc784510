# Tests every change, and publishes the site from main. Under Pages, set the source to GitHub Actions.
name: Test and publish
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: mamba-org/setup-micromamba@v3
      - uses: actions/cache@v6
        with:
          path: data/downloads
          key: downloads-${{ hashFiles('_freeze/inputs.json') }}
          restore-keys: downloads-
      - run: .ci/run
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _site
  publish:
    if: github.event_name == 'push'
    needs: test
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5
