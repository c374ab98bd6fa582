"""What the hook remembers: empty marker files in a folder of this user's, under the temporary folder.

A marker is created exclusively, so parallel calls need no lock. Everything here raises OSError.
"""

import os
import time

from instructc.compiler.hook.folder import create_folder, state_folder

_KEPT_SECONDS = 7 * 24 * 3600
_MOST_CONVERSATIONS = 200
_LOG = "faults.log"
_MOST_LOG_BYTES = 64 * 1024
_MODULUS = 0x9E3779B97F4A7C15F39CC0605CEDC835


def digest(*words: str) -> str:
    """A file name for any words. It is no defence against chosen ones, but `hashlib` is slow to import."""
    number = int.from_bytes("\0".join(["1", *words]).encode(errors="surrogatepass"), "big")
    return f"{number % _MODULUS:032x}"


def log(fault: str) -> None:
    """Adds to the log. A full one replaces the one before it."""
    path = os.path.join(state_folder(), _LOG)
    if os.path.exists(path) and os.path.getsize(path) > _MOST_LOG_BYTES:
        os.replace(path, f"{path}.old")
    with open(path, "a", encoding="utf-8", errors="replace") as file:
        file.write(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {fault[:2000]}\n")


class Memory:
    """The markers of one conversation in one repository."""

    def __init__(self, root: str, agent: str, conversation: str) -> None:
        if not conversation:
            raise OSError(f"{agent} did not say which conversation this is")
        top = state_folder()
        self._folder = os.path.join(top, digest(root, agent, conversation))
        if create_folder(self._folder):
            _expire(top)
        else:
            os.utime(self._folder)

    def claim(self, name: str) -> bool:
        """Creates a marker. Of any number of calls, one gets True."""
        try:
            os.close(os.open(self._path(name), os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
        except FileExistsError:
            return False
        return True

    def has(self, name: str) -> bool:
        return os.path.exists(self._path(name))

    def drop(self, name: str) -> bool:
        """Removes a marker. Of any number of calls, one gets True."""
        try:
            os.unlink(self._path(name))
        except FileNotFoundError:
            return False
        return True

    def names(self, prefix: str) -> list[str]:
        return [name for name in os.listdir(self._folder) if name.startswith(prefix)]

    def write(self, name: str, text: str) -> None:
        """A marker with a text, which no other call sees half written."""
        draft = self._path(f"draft-{os.getpid()}")
        with open(draft, "wb") as file:
            file.write(text.encode(errors="replace"))
        os.replace(draft, self._path(name))

    def read(self, name: str) -> str:
        """Empty if there is no such marker."""
        try:
            with open(self._path(name), "rb") as file:
                return file.read().decode(errors="replace")
        except FileNotFoundError:
            return ""

    def written_at(self, name: str) -> float:
        return os.path.getmtime(self._path(name))

    def rename(self, name: str, new_name: str) -> None:
        try:
            os.replace(self._path(name), self._path(new_name))
        except FileNotFoundError:
            return  # Another call has moved it.

    def _path(self, name: str) -> str:
        return os.path.join(self._folder, name)


def _expire(top: str) -> None:
    """Removes the conversations that are old, and the least recently used of too many."""
    used = {}
    for entry in os.scandir(top):
        try:
            if entry.is_dir(follow_symlinks=False):
                used[entry.path] = entry.stat().st_mtime
        except FileNotFoundError:
            continue  # Another call has removed it.
    oldest_kept = time.time() - _KEPT_SECONDS
    for rank, folder in enumerate(sorted(used, key=used.__getitem__, reverse=True)):
        if rank >= _MOST_CONVERSATIONS or used[folder] < oldest_kept:
            _remove(folder)


def _remove(folder: str) -> None:
    try:
        for name in os.listdir(folder):
            os.unlink(os.path.join(folder, name))
        os.rmdir(folder)
    except OSError:
        return  # Another call is removing it, or using it again.
