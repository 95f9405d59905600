# Copy to .github/workflows/claimant.yml, and set the repository variable CLAIMANT_SOURCE
# to where you install Claimant from, such as git+https://host/path/claimant@TAG.
name: Claimant

on:
  push:
    branches: [main]
  pull_request:

permissions:
  actions: read
  contents: read
  security-events: write

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # --since needs the merge base.
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - name: Install
        run: pip install "$CLAIMANT_SOURCE"
        env:
          CLAIMANT_SOURCE: ${{ vars.CLAIMANT_SOURCE }}
      # A run that could not be done exits with 2, and uploads nothing that would close alerts.
      - name: Write every standing claim as SARIF
        run: claimant check --fail-on never --format sarif -o "$RUNNER_TEMP/claimant.sarif"
      - uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ runner.temp }}/claimant.sarif
          category: claimant
      - name: Fail on what the pull request introduces
        if: github.event_name == 'pull_request'
        run: claimant check --since "origin/$GITHUB_BASE_REF"
