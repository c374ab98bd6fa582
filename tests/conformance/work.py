"""A real client at work: its hooks approved, its approvals off, and its own tool for each kind of step."""

import json
import subprocess
from pathlib import Path

from tests.conformance.clients import CLIENTS, opencode_packages
from tests.conformance.cursor import CursorWorker
from tests.conformance.model import SUBAGENT_PROMPT

_APPROVALS_OFF = {
    "claude": ["--allowedTools", "Bash,Edit,Grep,Write"],
    "codex": ["--sandbox", "workspace-write", "--model", "gpt-5.5"],  # A model that edits by patch.
    "gemini": ["--approval-mode", "yolo"],
    "copilot": ["--allow-all-tools"],
    "opencode": ["--pure=false"],
}
HOOKED = tuple(_APPROVALS_OFF)


def worker_for(name, repo):
    return CursorWorker(repo) if name == "cursor" else Worker(name, repo)


class Worker:
    def __init__(self, name, repo):
        self.name = name
        self.repo = repo

    def run(self, *calls, **options):
        """All that the model has been sent, at launch and after each call."""
        prepare = {"codex": _approve_codex_hooks, "opencode": _install_opencode_packages}.get(self.name)
        arguments = [*_APPROVALS_OFF[self.name], *options.pop("arguments", ())]
        return CLIENTS[self.name].converse(
            self.repo, calls=calls, arguments=arguments, prepare=prepare, **options
        )

    def read(self, path):
        return CLIENTS[self.name].read(str(self.repo.root / path))

    def search(self, path):
        file = str(self.repo.root / path)
        return {
            "claude": ("Grep", {"pattern": ".", "path": file, "output_mode": "content"}),
            "codex": self.shell(f"grep . {path}"),
            "gemini": ("grep_search", {"pattern": ".", "dir_path": file}),
            "copilot": ("grep", {"pattern": ".", "paths": [file], "output_mode": "content"}),
            "opencode": ("grep", {"pattern": ".", "path": file}),
        }[self.name]

    def create(self, path, text="new"):
        file = str(self.repo.root / path)
        return {
            "claude": ("Write", {"file_path": file, "content": f"{text}\n"}),
            "codex": _patch(f"*** Add File: {path}\n+{text}"),
            "gemini": ("write_file", {"file_path": file, "content": f"{text}\n"}),
            "copilot": ("create", {"path": file, "file_text": f"{text}\n"}),
            "opencode": ("write", {"filePath": file, "content": f"{text}\n"}),
        }[self.name]

    def edit(self, path, text="new"):
        """Turns the line `old` into the text."""
        file = str(self.repo.root / path)
        change = {"file_path": file, "old_string": "old", "new_string": text}
        return {
            "claude": ("Edit", change),
            "codex": _patch(f"*** Update File: {path}\n@@\n-old\n+{text}"),
            "gemini": ("replace", change | {"instruction": "Change it."}),
            "copilot": ("edit", {"path": file, "old_str": "old", "new_str": text}),
            "opencode": ("edit", {"filePath": file, "oldString": "old", "newString": text}),
        }[self.name]

    def shell(self, command):
        if self.name == "codex":
            return "exec_command", {"cmd": command}
        tool = {"claude": "Bash", "gemini": "run_shell_command"}.get(self.name, "bash")
        return tool, {"command": command, "description": "Run it"}

    def delegate(self, subagent=None):
        """The calls that start a subagent, by default the client's general one, and wait for it."""
        role = {"agent_type": subagent} if subagent else {}
        task = {"description": "Help", "prompt": SUBAGENT_PROMPT}
        return {
            "claude": [
                ("Agent", task | {"subagent_type": subagent or "general-purpose", "run_in_background": False})
            ],
            "codex": [
                ("multi_agent_v1.spawn_agent", {"message": SUBAGENT_PROMPT, **role}),
                self.shell("for _ in $(seq 80); do test -e delegated && break; sleep .1; done"),
            ],
            "gemini": [("invoke_agent", {"agent_name": subagent or "generalist", "prompt": SUBAGENT_PROMPT})],
            "copilot": [
                ("task", task | {"name": "help", "agent_type": subagent or "general-purpose", "mode": "sync"})
            ],
            "opencode": [("task", task | {"subagent_type": subagent or "general"})],
        }[self.name]


def _patch(body):
    return "apply_patch", f"*** Begin Patch\n{body}\n*** End Patch\n"


def _install_opencode_packages(repo, environment):
    repo.write(opencode_packages(".opencode"))


def _approve_codex_hooks(repo, environment):
    """Does what a person does with `/hooks`: stores the hash of each hook in the user's config."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        ["codex", "app-server"], cwd=repo.root, env=environment, text=True, **pipes
    ) as server:
        _request(server, "initialize", {"clientInfo": {"name": "conformance", "version": "1"}})
        hooks = _request(server, "hooks/list", {"cwds": [str(repo.root)]})["data"][0]["hooks"]
    with Path(environment["HOME"], ".codex/config.toml").open("a") as config:
        for hook in hooks:
            config.write(f'hooks.state.{json.dumps(hook["key"])}.trusted_hash = "{hook["currentHash"]}"\n')


def _request(server, method, params):
    print(json.dumps({"id": method, "method": method, "params": params}), file=server.stdin, flush=True)
    replies = map(json.loads, server.stdout)
    return next(reply["result"] for reply in replies if reply.get("id") == method)
