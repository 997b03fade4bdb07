"""The C++ of one function: a single pass over its syntax tree.

The pass knows no types. A variable has the type of the first value assigned to it, which C++ infers, and the prelude
refuses any operation that would not mean what it does in Python. Operands and arguments are read by value, and clang
evaluates them from left to right on every platform that we build for.
"""

from __future__ import annotations

import ast
import builtins
import inspect
import itertools
import json
import linecache
import math
import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, cast, get_origin

from translator.assignment import unset_reads
from translator.declarations import (
    Declarations,
    Unsupported,
    holds_address,
    is_named_tuple,
    is_object,
    is_record,
    is_tuple,
    result_of,
)
from voxelcollide.kernels.core.arguments import instance
from voxelcollide.kernels.runtime import Table, fill, float32, lanes, local, made, released, scratch
from voxelcollide.kernels.runtime.decorators import Role, checks, entry_points, helpers, parameters_of

_ON_LANES = tuple(function for _, function in inspect.getmembers(lanes, inspect.isfunction))
_BUILT_IN = (len, abs, min, max, int, float, bytes, float32, math.sqrt, math.floor, math.ceil, math.sin, *_ON_LANES)
_BUILT_IN += (math.cos, math.atan2, fill, released)
_MOST_PARAMETERS = 16  # as `Function` in objects.hpp has room for
_METHODS = ("part", "prefetch", "append", "grow", "truncate")
_OPERATORS: dict[type, str] = {
    **{ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.USub: "negate"},
    **{ast.Div: "divide", ast.FloorDiv: "floor_divide", ast.Mod: "modulo"},
    **{ast.LShift: "shift_left", ast.RShift: "shift_right", ast.Invert: "invert"},
    **{ast.BitAnd: "bit_and", ast.BitOr: "bit_or", ast.BitXor: "bit_xor"},
    **{ast.Lt: "less", ast.LtE: "at_most", ast.Gt: "greater", ast.GtE: "at_least"},
    **{ast.Eq: "equal", ast.NotEq: "unequal", ast.Is: "is_", ast.IsNot: "is_not"},
}
_CONNECTIVES: dict[type, str] = {ast.And: " && ", ast.Or: " || "}


class TranslationError(Exception):
    """A kernel cannot be compiled. The message starts with its file and line."""


@cache
def _definitions(file: str) -> dict[int, ast.FunctionDef]:
    """Functions and methods, by their first lines."""
    body = ast.parse("".join(linecache.getlines(file))).body
    body += [member for node in body if isinstance(node, ast.ClassDef) for member in node.body]
    functions = [node for node in body if isinstance(node, ast.FunctionDef)]
    return {node.decorator_list[0].lineno if node.decorator_list else node.lineno: node for node in functions}


class Function:
    """Translates on construction, into `prototype` and `definition`."""

    def __init__(self, function: Callable[..., Any], role: Role, declarations: Declarations) -> None:
        self._function, self._role = function, role
        self._declare = declarations
        code = function.__code__
        self._file, self._line = code.co_filename, code.co_firstlineno
        self._variables: dict[str, str] = {}  # the declaration of each, in the order of first assignment
        self._temporaries = (f"t{number}" for number in itertools.count())
        self._loops = 0
        self.callees: list[Callable[..., Any]] = []
        self.needs_gil = ""  # where it first uses an object
        try:
            self._translate(_definitions(self._file).get(self._line))
        except Unsupported as error:
            raise TranslationError(f"{self._file}:{self._line}: a kernel cannot use {error}") from None

    def _translate(self, node: ast.FunctionDef | None) -> None:
        parameters = parameters_of(self._function, self._role)
        if node is None or node.returns is None or node.args.vararg or node.args.kwarg:
            raise Unsupported("a function that is nested, or has no return type, or has starred parameters")
        if len(parameters) != len(inspect.signature(self._function).parameters):
            raise Unsupported("a parameter without a type")
        if self._function in entry_points and len(parameters) > _MOST_PARAMETERS:
            raise Unsupported(f"more than {_MOST_PARAMETERS} parameters")
        self._result = result_of(self._function)
        self._variables = {name: "" for name, _ in parameters}
        listed = ", ".join(["Call &call", *(f"{self._declare.type(hint)} {name}_" for name, hint in parameters)])
        inline = "INLINE " if helpers.get(self._function) else "IN_REGISTERS "
        head = f"{inline}{self._declare.type(self._result)} {self._declare.function(self._function)}({listed})"
        self.prototype = f"{head};"
        opening = self._located(f"{head} {{")
        body = self._block(node.body[1:] if ast.get_docstring(node) else node.body)
        for name in unset_reads(node.body, set(self._variables) - dict(parameters).keys()):
            self._line = name.lineno
            raise Unsupported(f"`{name.id}`, which may not be set yet")
        self.definition = "".join([opening, *self._variables.values(), body, "}\n"])

    def _located(self, text: str) -> str:
        return f"\n#line {self._line} {json.dumps(self._file, ensure_ascii=False)}\n{text}"

    def _block(self, statements: list[ast.stmt]) -> str:
        return "".join(map(self._statement, statements))

    def _statement(self, node: ast.stmt) -> str:
        self._line = node.lineno
        code = self._located("{ ") + self._bare_statement(node) + " }"
        if not self.needs_gil and re.search(r"\b(global|invoke|enter)\(call", code):
            self.needs_gil = f"{self._file}:{self._line}"
        return code

    def _bare_statement(self, node: ast.stmt) -> str:
        match node:
            case ast.Assign(targets, ast.IfExp(test, ast.Tuple() as body, orelse)):
                first, second = self._assignment(targets, body), self._assignment(targets, orelse)
                return f"if ({self._test(test)}) {{{first}}} else {{{second}}}"
            case ast.Assign(targets, value):
                return self._assignment(targets, value)
            case ast.AugAssign(target, operator, value):
                setup, place = self._fixed_place(target)
                result = self._operator(operator, _read(target, place), self._value(value))
                return f"{setup}auto result = {result}; {_write(target, place, 'result')}"  # `value` may move the place
            case ast.If(test, body, orelse):
                return f"if ({self._test(test)}) {{{self._block(body)}}} else {{{self._block(orelse)}}}"
            case ast.While(test, body, []):
                return f"while ({self._repeated(self._test, test)}) {{{self._repeated(self._block, body)}}}"
            case ast.For(target, source, body, []):
                head, item, sample = self._loop_head(source)
                first = f"auto item = {item}; {self._store(target, ('item', sample))}"
                return f"{head} {{ {first}{self._repeated(self._block, body)}}}"
            case ast.With([ast.withitem(context, None)], body):
                return f"auto {next(self._temporaries)} = enter(call, {self._value(context)}); {self._block(body)}"
            case ast.Raise(ast.Call() as error, None):
                return f"raise(call, {self._value(error)});"
            case ast.Return(None):
                return "return;"
            case ast.Return(ast.Name("NotImplemented") as value):
                return f"leave(call, {self._value(value)});"
            case ast.Return(ast.Tuple(items)) if is_tuple(self._result) and get_origin(self._result):
                return f"return {self._declare.new(self._result, list(map(self._value, items)))};"
            case ast.Return(ast.expr() as value):
                return f"return {self._as(self._result, value)};"
            case ast.Expr(ast.Call() as call):
                return f"{self._value(call)};"
            case ast.Break() | ast.Continue():
                return f"{type(node).__name__.lower()};"
        raise Unsupported(f"`{ast.unparse(node).splitlines()[0]}`")

    def _assignment(self, targets: list[ast.expr], value: ast.expr) -> str:
        """Evaluate the whole right side, and then assign from left to right."""
        steps: list[str] = []

        def evaluated(node: ast.expr) -> Any:
            if isinstance(node, ast.Tuple):
                return [evaluated(item) for item in node.elts]
            name = next(self._temporaries)
            code = self._value(node)
            steps.append(f"auto {name} = {code}; ")
            return name, code

        values = evaluated(value)
        return "".join(steps + [self._store(target, values) for target in targets])

    def _store(self, target: ast.expr, value: Any) -> str:
        """`value` is a list of values, or a pair: code that reads it, and code of its type that needs no temporary."""
        if isinstance(value, list):
            if not isinstance(target, ast.Tuple) or len(target.elts) != len(value):
                raise Unsupported("a tuple that is not unpacked at once, into as many names")
            return "".join(map(self._store, target.elts, value))
        if isinstance(target, ast.Tuple):
            indices = range(len(target.elts))
            items = [tuple(f"load(call, {code}.at(call, Index<{i}>()))" for code in value) for i in indices]
            return f"static_assert(decltype({value[1]})::size == {len(items)}); " + self._store(target, items)
        if isinstance(target, ast.Name) and target.id not in self._variables:
            self._variables[target.id] = self._located(f"decltype(get({value[1]})) {target.id}_{{}};")
        return _write(target, self._place(target), value[0])

    def _loop_head(self, source: ast.expr) -> tuple[str, str, str]:
        """The head, code that reads an item, and code of an item's type."""
        index, rest = next(self._temporaries), next(self._temporaries)
        match source:
            case ast.Call(function, [_, *others] as limits, []) if self._global(function) is range and len(others) < 3:
                given = [self._as(int, limit) for limit in limits]
                start, stop, step, *_ = [*given, "1"] if others else ["0", *given, "1"]
                head = f"Int {index} = {start}, {rest} = {stop}, step = range_step(call, {step})"
                test = f"step > 0 ? {index} < {rest} : step < 0 && {index} > {rest}"
                return f"for ({head}; {test}; {index} = add(call, {index}, step))", index, "Int()"
            case ast.Tuple([_, *_] as items):
                listed = ", ".join(self._as(int, item) for item in items)
                return f"Int {rest}[] = {{{listed}}}; for (Int {index} : {rest})", index, "Int()"
        rows = self._value(source)
        head = f"auto {rest} = {rows}; for (Int {index} = 0; {index} < {rest}.length(); {index}++)"
        return head, f"load(call, {rest}.at(call, {index}))", f"get({rows}.at(call, 0))"

    def _repeated(self, translate: Callable[[Any], str], part: Any) -> str:
        self._loops += 1
        text = translate(part)
        self._loops -= 1
        return text

    def _place(self, node: ast.expr) -> str:
        match node:
            case ast.Name(name) if name in self._variables:
                return f"{name}_"
            case ast.Attribute(owner, name):
                self._declare.attributes.add(name)
                return f"{self._value(owner)}->{name}_"
            case ast.Subscript(rows, ast.Constant(int(index))):
                return f"{self._value(rows)}.at(call, Index<{index}>())"
            case ast.Subscript(rows, index):
                return f"{self._value(rows)}.at(call, {self._as(int, index)})"
        raise Unsupported(f"`{ast.unparse(node)}` here")

    def _fixed_place(self, node: ast.expr) -> tuple[str, str]:
        """For `place += value`: code that evaluates the parts of the place once, and the place."""
        match node:
            case ast.Attribute(owner, name):
                return f"auto owner = {self._value(owner)}; ", f"owner->{name}_"
            case ast.Subscript(rows, index):
                return f"auto rows = {self._value(rows)}; Int i = {self._as(int, index)}; ", "rows.at(call, i)"
        return "", self._place(node)

    def _test(self, node: ast.expr) -> str:
        if isinstance(node, ast.BoolOp):
            return f"({_CONNECTIVES[type(node.op)].join(map(self._test, node.values))})"
        return f"truth({self._value(node)})"

    def _as(self, hint: Any, node: ast.expr) -> str:
        return f"as<{self._declare.type(hint)}>(call, {self._value(node)})"

    def _value(self, node: ast.expr) -> str:
        if (constant := self._global(node)) is not None:
            if is_record(type(constant)):
                return f"as<{self._declare.type(type(constant))}>(call, {self._named(node)})"
            if isinstance(constant, bytes) or (is_object(type(constant)) and not isinstance(constant, (str, Table))):
                hint = Any if callable(constant) or isinstance(constant, bytes) else type(constant)
                return self._named(node, hint)
            return self._declare.constant(constant)
        match node:
            case ast.Constant(value):
                return self._declare.constant(value)
            case ast.Name() | ast.Attribute() | ast.Subscript():
                return _read(node, self._place(node))
            case ast.UnaryOp(ast.Not(), operand):
                return f"(!{self._test(operand)})"
            case ast.UnaryOp(operator, operand):
                return self._operator(operator, self._value(operand))
            case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]):
                return self._operator(operator, self._value(left), self._value(right))
            case ast.BoolOp(operator, operands):  # of anything but bools, Python would give an operand
                return f"({_CONNECTIVES[type(operator)].join(self._as(bool, each) for each in operands)})"
            case ast.IfExp(test, body, orelse):
                return f"get({self._test(test)} ? {self._value(body)} : {self._value(orelse)})"
            case ast.Compare():
                return f"[&] {{ {''.join(self._chain(node))}return true; }}()"
            case ast.Call():
                return self._call(node)
        raise Unsupported(f"`{ast.unparse(node)}`")

    def _chain(self, node: ast.Compare) -> Iterator[str]:
        """`a < b < c` evaluates `b` once, and `c` only if it has to."""
        yield f"auto c0 = {self._value(node.left)}; "
        for index, (operator, operand) in enumerate(zip(node.ops, node.comparators, strict=True)):
            holds = self._operator(operator, f"c{index}", f"c{index + 1}")
            yield f"auto c{index + 1} = {self._value(operand)}; if (!{holds}) return false; "

    def _call(self, node: ast.Call) -> str:
        target = self._global(node.func)
        match node:
            case ast.Call(_, [record], []) if target is local and is_record(hint := self._global(record)):
                if self._loops or holds_address(self._result):
                    raise Unsupported("`local` in a loop, or in a function that could return it")
                name = next(self._temporaries)
                self._variables[f" {name}"] = self._located(f"Local<{self._declare.struct(hint)}> {name}(call);")
                return f"get({name}.record)"
            case ast.Call(_, [row, count], []) if target is scratch:
                return f"scratch<{self._declare.row(self._global(row))}>(call, {self._as(int, count)})"
            case ast.Call(_, [row, memory], []) if target is Table:
                return f"rows_in<{self._declare.row(self._global(row))}>({self._as(bytes, memory)})"
            case ast.Call(_, [ast.Starred(value)], []) if is_named_tuple(target):
                return self._as(target, value)
            case ast.Call(_, [hint, value], []) if target is cast:
                return self._as(eval(ast.unparse(hint), self._function.__globals__), value)
            case ast.Call(_, [cls, *values], []) if target is made:
                listed = ["call", *map(self._value, values)]
                return f"made<{self._declare.class_of(self._global(cls))}>({', '.join(listed)})"
            case ast.Call(_, [value, cls], []) if target is isinstance:
                return f"isinstance_(call, {self._value(value)}, {self._named(cls)})"
            case ast.Call(_, [ast.Name() as value, cls, _], []) if target is instance:
                test = f"isinstance_(call, {self._value(value)}, {self._named(cls)})"
                kind, general = self._declare.type(self._global(cls)), self._python_call(node, target)
                return f"({test} ? {kind}{{{self._as(Any, value)}.object}} : taken<{kind}>(call, {general}.object))"
            case ast.Call(ast.Attribute(rows, method), arguments, []) if target is None and method in _METHODS:
                listed = [self._value(each) if method == "append" else self._as(int, each) for each in arguments]
                return f"{self._value(rows)}.{method}({', '.join(['call', *listed])})"
            case ast.Call(ast.Attribute(number, "bit_length"), [], []):
                return f"bit_length({self._value(number)})"
            case ast.Call(_, arguments, []) if any(target is known for known in _BUILT_IN):
                return f"{target.__name__}_({', '.join(['call', *map(self._value, arguments)])})"
        if is_named_tuple(target):
            return self._declare.new(target, list(map(self._value, _arguments(node, list(target._fields)))))
        function = inspect.unwrap(target) if inspect.isfunction(target) else None
        if function in checks:
            return self._check(node, function)
        if function is None or not (function in helpers or entry_points.get(function, "native") != "native"):
            return self._python_call(node, target)
        names = [name for name, _ in parameters_of(function)]
        given = map(self._as, [hint for _, hint in parameters_of(function)], _arguments(node, names))
        self.callees.append(function)
        return f"{self._declare.function(function)}({', '.join(['call', *given])})"

    def _python_call(self, node: ast.Call, target: Any) -> str:
        if node.keywords:
            raise Unsupported("keywords in a call to Python")
        callee = self._value(node.func) if target is None else self._named(node.func, Callable[..., result_of(target)])
        return f"invoke(call, {', '.join([callee, *map(self._value, node.args)])})"

    def _check(self, node: ast.Call, check: Callable[..., Any]) -> str:
        """Its limits have the types that it declares, and its defaults."""
        declared = list(inspect.signature(check).parameters.values())
        values = [self._value(each) for each in _arguments(node, [each.name for each in declared[: len(node.args)]])]
        values += [self._declare.constant(each.default) for each in declared[len(values) :]]
        for index, (_, hint) in list(enumerate(parameters_of(check)))[2:]:
            values[index] = f"as<{self._declare.type(hint)}>(call, {values[index]})"
        callee = self._named(node.func, Callable[..., result_of(check)])
        return f"checked(call, {', '.join([self._declare.test_of(check), callee, *values])})"

    def _named(self, node: ast.expr, hint: Any = Any) -> str:
        return self._declare.object(self._function.__module__, ast.unparse(node), hint)

    def _global(self, node: ast.expr) -> Any:
        """The object that a name outside the function, or an attribute of one, stands for; otherwise None."""
        if isinstance(node, ast.Attribute) and (owner := self._global(node.value)) is not None:
            return getattr(owner, node.attr, None)
        if isinstance(node, ast.Name) and node.id not in self._function.__code__.co_varnames:
            return self._function.__globals__.get(node.id, getattr(builtins, node.id, None))
        return None

    def _operator(self, node: ast.AST, *operands: str) -> str:
        if type(node) not in _OPERATORS:
            raise Unsupported(f"the operator {type(node).__name__}")
        return f"{_OPERATORS[type(node)]}(call, {', '.join(operands)})"


def _read(node: ast.expr, place: str) -> str:
    return place if isinstance(node, ast.Name) else f"load(call, {place})"


def _write(node: ast.expr, place: str, value: str) -> str:
    return f"{'set' if isinstance(node, ast.Name) else 'store'}(call, {place}, {value}); "


def _arguments(node: ast.Call, names: list[str]) -> list[ast.expr]:
    if len(node.args) > len(names) or [keyword.arg for keyword in node.keywords] != names[len(node.args) :]:
        raise Unsupported(f"a call that does not give exactly ({', '.join(names)}), in that order")
    return [*node.args, *(keyword.value for keyword in node.keywords)]


def _refuse_objects(done: dict[Callable[..., Any], Function], kernels: list[Callable[..., Any]]) -> None:
    """Raise if one of these kernels, or anything that it calls, uses an object."""
    for function in kernels:
        if place := done[function].needs_gil:
            raise TranslationError(f"{place}: a kernel cannot use Python's objects or functions without the GIL")
        kernels += [callee for callee in dict.fromkeys(done[function].callees) if callee not in kernels]


def translate(roles: dict[Callable[..., Any], Role]) -> str:
    """The C++ of these entry points and of all that they call. KERNELS names what the module needs of it."""
    declarations = Declarations()
    done = {function: Function(function, role, declarations) for function, role in roles.items()}
    entries = [declarations.entry_point(function, role) for function, role in roles.items()]
    while waiting := [function for function in declarations.functions if function not in done]:
        done |= {function: Function(function, "kernel", declarations) for function in waiting}
    _refuse_objects(done, [function for function, role in roles.items() if role == "kernel"])
    classes, types, names = declarations.classes(), declarations.native_types(), declarations.global_names()
    lines = [*(f'#include "{name}.hpp"' for name in ("prelude", "python", "objects")), "namespace {"]
    lines += [*declarations.lines, *classes, *(function.prototype for function in done.values())]
    lines += ["const EntryPoint entry_points[] = {", *entries, "{}};", "const NativeType types[] = {", *types, "{}};"]
    lines += ["const GlobalName names[] = {", *names, "{}};", "}"]
    lines += [f'extern "C" const Translation KERNELS = {{entry_points, types, names, {len(names)}}};']
    return "\n".join([*lines, "namespace {", *(function.definition for function in done.values()), "}\n"])
