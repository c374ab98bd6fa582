"""Runs one rule of ruff's on the files that instructc names."""

import json
import subprocess
import sys

paths = json.load(sys.stdin)["paths"]
# Through `env`, a missing ruff gives status 127, which says that the check could not run.
options = ["--no-cache", "--select=BLE", "--output-format=concise"]
sys.exit(subprocess.call(["env", "ruff", "check", *options, "--", *paths]))
