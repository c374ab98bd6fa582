"""How to run each real client against the scripted model, with an empty home and a wiped environment."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tests.conformance import model
from tests.conformance.model import PROMPT
from tests.repo import Repo


class Launch(NamedTuple):
    arguments: list
    environment: dict
    home: dict


class Client(NamedTuple):
    name: str
    protocol: Callable
    read: Callable
    launch: Callable
    last_call: tuple | None = None
    """For a client that goes on asking until the model calls this."""

    def converse(
        self,
        repo,
        reads=(),
        *,
        cwd="",
        calls=(),
        arguments=(),
        home=None,
        subagent=None,
        prepare=None,
    ):
        """All that the model has been sent, at launch and after each read or call.

        `subagent` is the script of a subagent. `prepare` runs before the client, with its environment.
        """
        script = [*(self.read(str(repo.root / path)) for path in reads), *calls]
        script = model.Script([*script, self.last_call])
        programs = [os.environ["CLIENT_BIN"], Path(shutil.which("node")).parent]
        with (
            tempfile.TemporaryDirectory(dir=repo.root.parent, ignore_cleanup_errors=True) as folder,
            model.scripted_model(self.protocol, script, subagent) as url,
        ):
            launch = self.launch(url, str(repo.root))
            Repo(folder).write(launch.home | (home or {}))
            environment = {
                "PATH": os.pathsep.join([*map(str, programs), os.defpath]),
                "HOME": folder,
                "TMPDIR": folder,
                "PWD": str(repo.root / cwd),
                **launch.environment,
            }
            if prepare:
                prepare(repo, environment)
            done = subprocess.run(
                [self.name, *launch.arguments, *arguments],
                cwd=repo.root / cwd,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=180,
            )
        assert len(script.turns) == len(script.calls), done.stdout + done.stderr
        return script.turns


def _claude(url, root):
    environment = {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "none"}
    return Launch(["-p", PROMPT], environment | {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}, {})


def _codex(url, root):
    config = f"""
        model = "scripted"
        model_provider = "scripted"
        check_for_update_on_startup = false
        analytics.enabled = false
        features.plugins = false
        model_providers.scripted = {{name = "scripted", base_url = "{url}/v1", wire_api = "responses"}}
        projects.{json.dumps(root)}.trust_level = "trusted"
    """
    return Launch(["exec", PROMPT], {}, {".codex/config.toml": config})


def _gemini(url, root):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
    }
    home = {
        ".gemini/settings.json": json.dumps(settings),
        ".gemini/trustedFolders.json": json.dumps({root: "TRUST_FOLDER"}),
    }
    environment = {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "none"}
    return Launch(["--model", "gemini-2.5-pro", "--prompt", PROMPT], environment, home)


def _copilot(url, root):
    environment = {
        "OFFLINE": "true",
        "AUTO_UPDATE": "false",
        "MODEL": "gpt-4.1",
        "PROVIDER_BASE_URL": f"{url}/v1",
    }
    home = {".copilot/config.json": json.dumps({"trustedFolders": [root]})}
    return Launch(["-p", PROMPT], {f"COPILOT_{k}": v for k, v in environment.items()}, home)


def opencode_packages(folder):
    """Files that say that opencode's plugin package is installed. Without them, it waits for the network."""
    lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
    return {f"{folder}/package-lock.json": json.dumps(lock), f"{folder}/node_modules/.keep": ""}


def _opencode(url, root):
    models = {"m": {"limit": {"context": 200_000, "output": 8_000}}}
    provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{url}/v1"}, "models": models}
    config = {"model": "scripted/m", "provider": {"scripted": provider}, "enabled_providers": ["scripted"]}
    switches = ("AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH")
    return Launch(
        ["run", "--pure", "--title", "test", PROMPT],
        {f"OPENCODE_DISABLE_{switch}": "true" for switch in switches} | {"npm_config_offline": "true"},
        {".config/opencode/opencode.json": json.dumps(config), **opencode_packages(".config/opencode")},
    )


def _cline(url, root):
    settings = {"provider": "openai-compatible", "apiKey": "none", "model": "m", "baseUrl": f"{url}/v1"}
    provider = {"settings": settings, "updatedAt": "2026-01-01T00:00:00.000Z", "tokenSource": "manual"}
    providers = {"version": 1, "providers": {"openai-compatible": provider}}
    home = {
        ".cline/data/settings/providers.json": json.dumps(providers),
        ".cline/data/settings/global-settings.json": json.dumps({"telemetryOptOut": True}),
    }
    environment = {"CLINE_NO_AUTO_UPDATE": "1", "CLINE_SESSION_BACKEND_MODE": "local"}
    return Launch(["--provider", "openai-compatible", "--model", "m", PROMPT], environment, home)


def _qwen(url, root):
    environment = {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": "none", "OPENAI_MODEL": "m"}
    settings = {"privacy": {"usageStatisticsEnabled": False}, "memory": {"enableManagedAutoMemory": False}}
    home = {".qwen/settings.json": json.dumps(settings)}
    return Launch(["--auth-type", "openai", "--prompt", PROMPT], environment, home)


def _pi(url, root):
    provider = {
        "baseUrl": f"{url}/v1",
        "api": "openai-completions",
        "apiKey": "none",
        "models": [{"id": "m"}],
    }
    home = {".pi/agent/models.json": json.dumps({"providers": {"scripted": provider}})}
    arguments = ["--provider", "scripted", "--model", "m", "--approve", "--print", PROMPT]
    return Launch(arguments, {"PI_OFFLINE": "1"}, home)


CLIENTS = {
    client.name: client
    for client in (
        Client("claude", model.anthropic, lambda path: ("Read", {"file_path": path}), _claude),
        Client(
            "codex",
            model.responses,
            lambda path: ("exec_command", {"cmd": f"cat {shlex.quote(path)}"}),
            _codex,
        ),
        Client("gemini", model.gemini, lambda path: ("read_file", {"file_path": path}), _gemini),
        Client("copilot", model.chat, lambda path: ("view", {"path": path}), _copilot),
        Client("opencode", model.chat, lambda path: ("read", {"filePath": path}), _opencode),
        Client(
            "cline",
            model.chat,
            lambda path: ("read_files", {"files": [{"path": path}]}),
            _cline,
            last_call=("submit_and_exit", {"summary": "The task is done.", "verified": True}),
        ),
        Client("qwen", model.chat, lambda path: ("read_file", {"file_path": path}), _qwen),
        Client("pi", model.chat, lambda path: ("read", {"path": path}), _pi),
    )
}
