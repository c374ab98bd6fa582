"""Regular expressions on lines of text. They are untrusted, so each search has a time limit."""

import _signal as signal  # type: ignore[import-not-found]  # The hook has no time for `signal`'s enums.
import re
from collections.abc import Callable, Sequence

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
            stop_timer = _start_timer(seconds)
            try:
                found.update(index for index, line in enumerate(lines) if _is_in(pattern, line))
            except TimeoutError:
                self._timeouts += 1
                raise TimeoutError(f"the pattern `{pattern.pattern[:200]}` took over {seconds} s") from None
            finally:
                stop_timer()
        return found


def _is_in(pattern: "re.Pattern[str]", line: str) -> bool:
    if len(line) < _LONG_LINE:
        return bool(pattern.search(line))
    # A signal cannot stop `search` on its way from one start to the next.
    return any(pattern.match(line, start) for start in range(len(line) + 1))


def _time_out(*_: object) -> None:
    raise TimeoutError


def _start_timer(seconds: int) -> Callable[[], object]:
    """Returns what stops it. It counts processor time, so a busy machine changes no result."""
    try:
        signal.signal(signal.SIGVTALRM, _time_out)
    except (AttributeError, ValueError):
        # On Windows and in a thread, only the end of the process stops a search.
        import faulthandler

        faulthandler.dump_traceback_later(10 * seconds, file=2, exit=True)
        return faulthandler.cancel_dump_traceback_later
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    return lambda: signal.setitimer(signal.ITIMER_VIRTUAL, 0)
