name: matchups
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.15
  - quarto=1.9.38
  - cmdstan=2.39.0
  - pip
  - pip:
      - --requirement requirements.txt
      # For work on the package itself.
      - --requirement requirements-dev.txt
      - --editable .
