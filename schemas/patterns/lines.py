"""Regular expressions on lines of text. They are untrusted, so each search has a time limit."""

import re
import signal
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

_SECONDS = 1
_CHARACTERS_A_SECOND = 250_000
"""A large text gets more time, at this rate."""
_MOST_TIMEOUTS = 3
_LONG_LINE = 2_000


class LineSearch:
    """The searches of one run. After a few have timed out, it refuses the rest."""

    def __init__(self) -> None:
        self._timeouts = 0

    def matching(self, patterns: Sequence[str], lines: Sequence[str]) -> set[int]:
        """The indexes of the lines in which a pattern is found. Raises TimeoutError or re.error."""
        if self._timeouts >= _MOST_TIMEOUTS:
            raise TimeoutError(f"{_MOST_TIMEOUTS} patterns before it took too long")
        seconds = _SECONDS + sum(map(len, lines)) // _CHARACTERS_A_SECOND
        found: set[int] = set()
        for pattern in map(re.compile, patterns):
            try:
                with _time_limit(seconds):
                    found.update(index for index, line in enumerate(lines) if _is_in(pattern, line))
            except TimeoutError:
                self._timeouts += 1
                raise TimeoutError(f"the pattern `{pattern.pattern[:200]}` took over {seconds} s") from None
        return found


def _is_in(pattern: "re.Pattern[str]", line: str) -> bool:
    if len(line) < _LONG_LINE:
        return bool(pattern.search(line))
    # A signal cannot stop `search` on its way from one start to the next.
    return any(pattern.match(line, start) for start in range(len(line) + 1))


def _time_out(*_: object) -> None:
    raise TimeoutError


@contextmanager
def _time_limit(seconds: int) -> Iterator[None]:
    """Raises TimeoutError after that much processor time, so a busy machine changes no result."""
    with ExitStack() as undo:
        try:
            undo.callback(signal.signal, signal.SIGVTALRM, signal.signal(signal.SIGVTALRM, _time_out))
            signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
            undo.callback(signal.setitimer, signal.ITIMER_VIRTUAL, 0)
        except (AttributeError, ValueError):
            # On Windows and in a thread, only the end of the process stops a search.
            import faulthandler

            faulthandler.dump_traceback_later(10 * seconds, file=2, exit=True)
            undo.callback(faulthandler.cancel_dump_traceback_later)
        yield
