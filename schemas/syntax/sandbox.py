"""Jinja for untrusted text: no way out, no randomness, and a fixed allowance of work in place of a clock."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import wraps
from traceback import walk_tb
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.exceptions import SecurityError
from jinja2.runtime import Context, LoopContext, Macro
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer

from instructc.schemas.diagnostic import InputError, Location, error

_ALLOWANCE = 30_000_000
"""The work that one rendering may do, in characters made."""
_STEP_COST = 150
"""What a call or one turn of a loop costs, in characters."""
_GROWING_FILTERS = ("batch", "center", "indent", "join", "replace", "round", "slice", "tojson", "wordwrap")
_TEXT_METHODS = ("lower", "upper", "title", "strip", "split", "startswith", "endswith")
_ALLOWED_METHODS = frozenset({"items", "keys", "values", "get", "cycle", *_TEXT_METHODS})
_FILE = "<instructc template>"
# A `%` format whose width or precision is `*`, or has three digits.
_WIDE_FORMAT = r"%(\([^)]*\))?[^a-zA-Z%]*?(\*|\d{3})"


class Template:
    """A compiled template. Compiling and rendering raise InputError, with the line counted from `start`."""

    def __init__(self, source: str, start: Location) -> None:
        self._start = start
        self._environment = environment = _Environment()
        try:
            tree = _Meter().visit(environment.parse(source)).set_environment(environment)
            code = environment.compile(tree, filename=_FILE)
            self._template = environment.template_class.from_code(environment, code, environment.globals)
        except jinja2.TemplateSyntaxError as fault:
            raise self._fault(fault, fault.lineno) from None
        except (RecursionError, SyntaxError, ValueError, MemoryError) as fault:
            raise self._fault(fault, 1) from None

    def render(self, values: Mapping[str, Any]) -> str:
        self._environment.allowance = _ALLOWANCE
        try:
            return self._template.render(values)
        except Exception as fault:  # A template can raise whatever its filters do.
            raise self._fault(fault, _template_line(fault)) from None

    def _fault(self, fault: BaseException, line: int) -> InputError:
        fix = "Correct the template. Text that only looks like Jinja goes between {% raw %} and {% endraw %}."
        if isinstance(fault, jinja2.UndefinedError):
            fix = "Correct the name, or define it under `vars` in config.yaml."
        cause = "it nests or recurses too deeply" if isinstance(fault, RecursionError) else str(fault)[:300]
        at = Location(self._start.path, self._start.line + line - 1)
        return InputError(error("template-error", at, f"the template fails: {cause}", fix))


def _template_line(fault: Exception) -> int:
    """The line of the template at which a fault was raised."""
    lines = [line for frame, line in walk_tb(fault.__traceback__) if frame.f_code.co_filename == _FILE]
    return lines[-1] if lines else 1


class _Environment(ImmutableSandboxedEnvironment):
    """Jinja's sandbox, which also charges each operation to the allowance."""

    intercepted_binops = frozenset({"+", "*", "**", "%"})

    def __init__(self) -> None:
        super().__init__(
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            keep_trailing_newline=True,
            optimized=False,  # Folding constants would run them outside the allowance.
            loader=jinja2.DictLoader({}),
        )
        self.allowance = _ALLOWANCE
        self.globals = {name: self.globals[name] for name in ("range", "dict", "namespace")}
        for name in ("random", "pprint", "urlize", "sum"):
            del self.filters[name]
        self.filters.update({name: self._charged(self.filters[name]) for name in _GROWING_FILTERS})
        self.filters.update(
            _charge_value=_charge_value,
            _charge_loop=_charge_loop,
            _charge_output=_charge_output,
            format=self._format,
        )

    def spend(self, amount: int) -> None:
        self.allowance -= amount
        if self.allowance < 0:
            raise SecurityError("it loops too long or makes too much text")

    def weigh(self, value: Any) -> int:
        """Spends the size of a value and of all that it holds. Returns that size."""
        before = self.allowance
        pending = [value]
        while pending:
            item = pending.pop()
            if isinstance(item, str):
                self.spend(len(item))
            elif isinstance(item, dict):
                self.spend(10 * len(item))
                pending += item.items()
            elif isinstance(item, list | tuple | range):
                self.spend(10 * len(item))
                pending += item
            else:
                self.spend(1)
        return before - self.allowance

    def _charged(self, grow: Callable[..., Any]) -> Callable[..., Any]:
        """A filter that first pays for its largest result: the product of its two largest arguments."""

        @wraps(grow)
        def charged(*args: Any, **keywords: Any) -> Any:
            arguments = [list(each) if isinstance(each, Iterator) else each for each in args]
            sizes = [self._size_of(argument) for argument in (1, *arguments, *keywords.values())]
            *_, second_largest, largest = sorted(sizes)
            self.spend(largest * second_largest)
            return grow(*arguments, **keywords)

        return charged

    def _size_of(self, argument: Any) -> int:
        """How far an argument can multiply a result: a number by its value, all else by its weight."""
        return abs(argument) if isinstance(argument, int) else self.weigh(argument)

    def _format(self, pattern: str, *args: Any, **keywords: Any) -> Any:
        return self._percent(str(pattern), keywords or args)

    def _percent(self, pattern: str, values: Any) -> Any:
        if re.search(_WIDE_FORMAT, pattern):
            raise SecurityError("a format is too wide")
        self.spend(pattern.count("%") * self.weigh(values))
        return pattern % values

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "%" and isinstance(left, str):
            return self._percent(left, right)
        numbers = [abs(side) for side in (left, right) if isinstance(side, int)]
        if len(numbers) == 2:
            self.spend(_arithmetic_cost(operator, *numbers))
        else:
            size = self.weigh(left) + self.weigh(right)
            if operator == "*" and numbers:
                size *= numbers[0]
            self.spend(size)
        return super().call_binop(context, operator, left, right)

    # The underscores are Jinja's: they keep these names apart from a template's keyword arguments.
    def call(__self, __context: Context, __obj: Any, *args: Any, **kwargs: Any) -> Any:
        is_jinjas_own = (
            isinstance(__obj, Macro | LoopContext | jinja2.Undefined) or __obj in __self.globals.values()
        )
        if not is_jinjas_own:
            name = getattr(__obj, "__name__", "this")
            if name not in _ALLOWED_METHODS:
                raise SecurityError(f"templates may not call `{name}`; use a filter")
        result = super().call(__context, __obj, *args, **kwargs)
        __self.spend(_STEP_COST)
        __self.weigh(result)
        return result


def _arithmetic_cost(operator: str, left: int, right: int) -> int:
    """The cost of an operation on two whole numbers, which grows with the square of their length."""
    bits = left.bit_length() * right if operator == "**" else max(left, right).bit_length()
    return bits**2 // 64


@jinja2.pass_context
def _charge_value(context: Any, value: Any) -> Any:
    context.environment.weigh(value)
    return value


@jinja2.pass_context
def _charge_output(context: Any, value: Any) -> Any:
    if callable(value) or isinstance(value, Iterator):
        str(value)  # An undefined name has the better message.
        raise SecurityError("it prints a function or an iterator, whose text differs on every run")
    return _charge_value(context, value)


@jinja2.pass_context
def _charge_loop(context: Any, values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        context.environment.spend(_STEP_COST)
        yield value


class _Meter(NodeTransformer):
    """Passes each value that a template makes, loops over or prints through a filter that charges for it."""

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        node = super().generic_visit(node)
        if isinstance(node, nodes.For):
            node.iter = _filtered("_charge_loop", node.iter)
        elif isinstance(node, nodes.Output | nodes.Concat):
            node.nodes = [_filtered("_charge_output", child) for child in node.nodes]
        elif isinstance(node, nodes.Filter | nodes.List | nodes.Dict | nodes.Tuple | nodes.Getitem):
            is_assigned_to = getattr(node, "ctx", "load") != "load"
            if not is_assigned_to:
                return _filtered("_charge_value", node)
        return node


def _filtered(name: str, node: nodes.Node) -> nodes.Filter:
    """The syntax tree of `node | name`."""
    return nodes.Filter(node, name, [], [], None, None, lineno=node.lineno)
