- id: instructc-check
  name: instructc check
  description: Fail if the agents' instruction files are out of date.
  entry: instructc check --tracked
  language: python
  pass_filenames: false
  always_run: true
- id: instructc-build
  name: instructc build
  description: Rebuild the agents' instruction files.
  entry: instructc build
  language: python
  pass_filenames: false
  always_run: true
- id: instructc-lint
  name: instructc lint
  description: Find what has gone stale in the agents' instructions.
  entry: instructc lint --strict
  language: python
  pass_filenames: false
  always_run: true
- id: instructc-guard
  name: instructc guard
  description: Apply the rules' checks to the lines that the commit adds.
  entry: instructc guard --diff HEAD --only-checks --tracked
  language: python
  pass_filenames: false
  always_run: true
