- id: claimant
  name: claimant check
  description: Fail on a standing claim in any file that git tracks.
  entry: claimant check --tracked
  language: python
  files: '\.(py|pyw|wsgi|x?html?|jinja2?|j2)$|^(claimant|pyproject)\.toml$|^ctx/'
  # A change in one file can open a path to a sink in another.
  pass_filenames: false
  require_serial: true

- id: claimant-evidence
  name: claimant evidence refresh --check
  description: Fail when pinned code has changed or is gone.
  entry: claimant evidence refresh --check --tracked
  language: python
  pass_filenames: false
  require_serial: true
