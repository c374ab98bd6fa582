"""Runs one rule of ruff's on the files that instructc names."""

import json
import subprocess
import sys

paths = json.load(sys.stdin)["paths"]
sys.exit(subprocess.call(["ruff", "check", "--no-cache", "--select=BLE", "--", *paths]))
