"""A person's home in a temporary folder, driven through the command with `--global`."""

from click.testing import CliRunner

from instructc.compiler.cli.group import main
from tests.repo import Repo

FIVE = ["claude", "codex", "copilot", "gemini", "opencode"]
SOURCE = ".config/instructc"
STATE = ".local/state/instructc"
INSTRUCTIONS = {
    "claude": ".claude/CLAUDE.md",
    "codex": ".codex/AGENTS.md",
    "copilot": ".copilot/copilot-instructions.md",
    "gemini": ".gemini/GEMINI.md",
    "opencode": ".config/opencode/AGENTS.md",
}


class Home(Repo):
    def __init__(self, root):
        super().__init__(root)
        self.variables = {}

    @property
    def environment(self):
        return {"HOME": str(self.root), "USERPROFILE": str(self.root), **self.variables}

    def write(self, files):
        return super().write({_placed(name): content for name, content in files.items()})

    def has(self, name):
        return super().has(_placed(name))

    def config(self, **keys):
        return super().config(**{"version": 2, "agents": FIVE, **keys})

    def files(self):
        """Of the state, only the lock and the generated pages."""
        lasting = (f"{STATE}/outputs.lock", f"{STATE}/generated/")
        found = super().files().items()
        return {name: data for name, data in found if not name.startswith(STATE) or name.startswith(lasting)}

    def holding(self, text):
        return [name for name in super().holding(text) if not name.startswith((SOURCE, STATE))]

    def backups(self):
        return [path.read_text("utf-8") for path in (self.root / STATE).rglob("*.bak")]

    def invoke(self, *args, **options):
        arguments = [*args, "--global"]
        return CliRunner().invoke(main, arguments, env=self.environment, catch_exceptions=False, **options)


def _placed(name):
    return name.replace(".instructions/.state/", f"{STATE}/").replace(".instructions/", f"{SOURCE}/")
