# Copy to .github/workflows/claimant.yml, and fill in CLAIMANT_SOURCE below.
name: Claimant

on:
  push:
    branches: [main]
  pull_request:

env:
  # Where you install Claimant from. It is written here because a fork's pull request gets no variables.
  CLAIMANT_SOURCE: git+https://HOST/PATH/claimant@TAG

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
      # A run that could not be done exits with 2, and uploads nothing that would close alerts.
      - name: Write every standing claim as SARIF
        run: claimant check --fail-on never --format sarif -o "$RUNNER_TEMP/claimant.sarif"
      - uses: github/codeql-action/upload-sarif@v4
        # Forks and Dependabot get a read-only token. A refused upload must not fail them, or skip the last step.
        continue-on-error: ${{ github.event.pull_request.head.repo.fork || github.actor == 'dependabot[bot]' }}
        with:
          sarif_file: ${{ runner.temp }}/claimant.sarif
          category: claimant
      - name: Fail on what the pull request introduces
        if: github.event_name == 'pull_request'
        run: claimant check --since "origin/$GITHUB_BASE_REF"
