"""source -> graph -> plan -> render -> write, and the commands around that. See docs/architecture.md."""
