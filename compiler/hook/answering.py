"""The hook's three jobs on one call: `enforce`, `inject`, and the team's hooks.

Each job's module is imported only when the tables have something for it.
"""

import os

from instructc.compiler.hook.effects import effects_of
from instructc.compiler.hook.tables import Tables, launch_root
from instructc.targets.hook_call import Answer, Call, Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from instructc.compiler.hook.injection import Injector


def answer_to(call: Call, start: str, most_characters: int) -> Answer:
    """`start` is the hook's own folder, for a call that names none."""
    return _Answering(call, start, most_characters).answer()


class _Answering:
    def __init__(self, call: Call, start: str, most_characters: int) -> None:
        self._call = call
        self._most_characters = most_characters
        self._warnings: list[str] = []
        self._folders = [os.path.abspath(folder) for folder in [*call.folders, start]]
        self._launch_folder = os.path.realpath(call.launch_folder or self._folders[0])
        self._effects = effects_of(call, self._folders[0])
        self._home = Tables(launch_root(self._launch_folder), self._warnings)

    def answer(self) -> Answer:
        answer = self._decide()
        answer.warning = "\n".join(f"instructc guard: {line}" for line in dict.fromkeys(self._warnings))
        return answer

    def _decide(self) -> Answer:
        call = self._call
        has_own_entry = [call.agent] in self._home.rows("agents")
        if call.is_borrowed and has_own_entry:
            return Answer()
        reason = self._reason_to_refuse(has_own_entry) if call.event == Event.BEFORE_TOOL else ""
        if reason:
            return Answer(refusal=reason)
        # Through another agent's entry, it is only held to `enforce`.
        answer = self._run_teams_hooks() if has_own_entry else Answer()
        objection = self._run_checks()  # After the team's hooks, one of which may be a formatter.
        if objection:
            answer = Answer(refusal="\n\n".join(filter(None, [objection, answer.refusal, answer.context])))
        answer.refusal = _shortened(answer.refusal, self._most_characters)
        answer.context = _shortened(answer.context, self._most_characters)
        if has_own_entry and call.event not in (Event.SESSION_START, Event.BEFORE_TOOL, Event.STOP):
            self._add_injected_text(answer)
        return answer

    def _reason_to_refuse(self, has_own_entry: bool) -> str:
        from instructc.compiler.hook.verdict import reason_to_refuse

        reason = reason_to_refuse(self._call.agent, self._effects, self._folders, self._home)
        if not reason and self._call.edits:
            from instructc.compiler.hook.written import refusal_before

            reason = _shortened(
                refusal_before(self._call, self._folders[0], self._home), self._most_characters
            )
        if not reason and has_own_entry and self._effects.written:
            reason = self._inject(self._most_characters)
        return reason or ""

    def _run_checks(self) -> str:
        event = self._call.event
        if event not in (Event.SESSION_START, Event.AFTER_TOOL) or not self._home.section("checks"):
            return ""
        from instructc.compiler.hook.written import note_the_time, objection_after

        if event == Event.AFTER_TOOL:
            return objection_after(self._call, self._effects, self._folders[0], self._home)
        note_the_time(self._call, self._home)
        return ""

    def _run_teams_hooks(self) -> Answer:
        if not self._home.section("hooks"):
            return Answer()
        from instructc.compiler.hook.team import run_hooks

        return run_hooks(self._call, self._effects, self._home)

    def _add_injected_text(self, answer: Answer) -> None:
        if answer.refusal:
            self._inject(room=0)  # Not every client sends text beside a refusal, so it waits.
            return
        # A character takes at most two of the units that clients count.
        text = self._inject(self._most_characters - 2 * len(answer.context))
        answer.context = "\n\n".join(filter(None, [answer.context, text]))

    def _inject(self, room: int) -> str:
        """Before a tool, the reason to hold a write. After one, the text to add."""
        if not self._home.section("inject"):
            return ""
        try:
            injector = self._injector()
            if self._call.event == Event.BEFORE_TOOL:
                return injector.reason_to_hold()
            if self._call.event == Event.AFTER_TOOL:
                return injector.text_due(room)
            if self._call.event == Event.SUBAGENT_START:
                injector.start_subagent()
            elif self._call.event == Event.SUBAGENT_END:
                injector.end_subagent()
            else:
                injector.forget()
        except OSError as fault:
            self._warnings.append(f"it cannot remember what it gave, so no text is injected: {fault}")
        return ""

    def _injector(self) -> "Injector":
        from instructc.compiler.hook.injection import Injector

        return Injector(self._call, self._effects, self._home, self._launch_folder, self._most_characters)


def _shortened(text: str, most_bytes: int) -> str:
    """The start and the end of a long output, and between them a line that says so."""
    data = text.encode(errors="replace")
    if len(data) <= most_bytes:
        return text
    kept = most_bytes // 2 - 100
    start, end = data[:kept].decode(errors="ignore"), data[-kept:].decode(errors="ignore")
    return f"{start}\n[The middle of this output is left out: it is too long for a hook's reply.]\n{end}"
