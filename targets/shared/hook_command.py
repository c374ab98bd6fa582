"""The command that an agent's hook runs: the same words in sh, bash, zsh, fish and PowerShell.

Git runs an alias in an sh of its own, on Windows too. Its script has no quote, which PowerShell 5.1 would
drop, and no backslash, which fish would read. It finds the hook from the folder in which the agent started.
"""

from instructc.schemas.repo import paths
from instructc.schemas.signs import GUARD_COMMAND


def alias(*, at_start: bool, folder: str = ".") -> str:
    """For `git -c`. It fails only at the start of a session, where a client tells the person of that."""
    moment, failed = ("start", 1) if at_start else ("call", 0)
    steps = (
        "IFS=; set -f; cd ./$GIT_PREFIX",
        f"at={folder}; hook={paths.HOOK_START}",
        "while test -d $at -a ! -f $at/$hook -a ! -e $at/.git; do at=$at/..; done",
        f"run() {{ sh $at/$hook {moment} $@ || exit {failed}; }}; run",
    )
    return f"alias.instructc=!{'; '.join(steps)}"


def git_command(agent: str, *, at_start: bool, folder: str = ".") -> str:
    """One plain command, to which a client may pipe its input or append it."""
    named = f" --agent {agent}" if agent else ""
    return f"git -c '{alias(at_start=at_start, folder=folder)}' {GUARD_COMMAND}{named}"


def hook_command(agent: str, *, at_start: bool, folder: str = ".") -> str:
    """Around a tool, its status is 0 even without git: Copilot refuses a call on any other."""
    return git_command(agent, at_start=at_start, folder=folder) + ("" if at_start else "; exit 0")
