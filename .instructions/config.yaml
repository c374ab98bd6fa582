version: 2
title: instructc
enforce: ci   # No agent's settings stand at this root. `.ci/run` applies the checks.
