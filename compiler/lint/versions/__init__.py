"""The check for versions that the manifests contradict."""
