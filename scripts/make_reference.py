"""Write the manual's reference from the docstrings. `make reference` runs it."""

import ast
import inspect
import itertools
import re
import sys
import textwrap
from pathlib import Path

from scripts.public_api import (
    MADE_BY_US,
    PACKAGES,
    PROTOCOLS,
    exports,
    field_names,
    is_method,
    is_settable,
    member_names,
    signature,
)
from voxelcollide import Vec3
from voxelcollide.world import ALL_LAYERS, MINECRAFT, Body, Input, Profile

FOLDER = Path(__file__).parent.parent / "docs" / "reference"
PUBLIC = {name: value for package in PACKAGES for name, value in exports(package).items()}
SHORT_DEFAULTS = {
    repr(MINECRAFT): "MINECRAFT",
    repr(Body()): "Body()",
    repr(Input()): "Input()",
    repr(Vec3(0.0, 0.0, 0.0)): "(0, 0, 0)",
    repr(ALL_LAYERS): "ALL_LAYERS",
}
SECTIONS = {"Args": "argument", "Attributes": "attribute", "Raises": "raises"}
OPERATORS = {"__len__": "len(x)", "__iter__": "iter(x)", "__getitem__": "x[i]", "__contains__": "item in x"}


def constant_doc(name):
    """The string that follows a constant's assignment, in the module that defines it."""
    for module in [module for path, module in sys.modules.items() if path.startswith("voxelcollide.")]:
        if name in vars(module):
            for statement, after in itertools.pairwise(ast.parse(inspect.getsource(module)).body):
                if ast.unparse(statement).startswith(f"{name} = ") and isinstance(after, ast.Expr):
                    return inspect.cleandoc(after.value.value)
    return None


def own_doc(name):
    """Never one that is inherited, or that `dataclass` made up from the signature."""
    value = PUBLIC[name]
    doc = value.__doc__ if callable(value) else constant_doc(name)
    return inspect.cleandoc(doc) if doc and not doc.startswith(f"{name}(") else ""


def markdown(doc):
    """A docstring's paragraphs, with each of its sections as a table."""
    for paragraph in doc.split("\n\n"):
        title, _, rest = paragraph.partition(":\n")
        if title in SECTIONS:
            entries = [" ".join(entry.split()).split(": ", 1) for entry in re.split(r"\n(?=    \S)", rest)]
            rows = [f"| `{names.replace(', ', '`, `')}` | {meaning} |" for names, meaning in entries]
            yield "\n".join([f"| {SECTIONS[title]} | meaning |", "| --- | --- |", *rows])
        else:
            yield paragraph


def call(name, function):
    text = re.sub(r"^\(self(, )?", "(", signature(function, "=..."))
    for default, short in SHORT_DEFAULTS.items():
        text = text.replace(default, short)
    lines = textwrap.fill(name + text, 100, subsequent_indent="    ", break_on_hyphens=False)
    return f"```text\n{lines}\n```"


def constant(value):
    return "Profile()" if value == Profile() else repr(value)


def own_members(cls):
    """Methods and properties by name, but for those that are described under a public base class."""
    inherited = {name for base in cls.__mro__[1:] if base in PUBLIC.values() for name in member_names(base)}
    names = [name for name in member_names(cls) if name not in {*inherited, *field_names(cls), *PROTOCOLS}]
    return {name: getattr(cls, name) for name in names}


def class_entry(name, cls):
    if not issubclass(cls, Exception) and not MADE_BY_US.fullmatch(cls.__name__):
        yield call(name, cls)
    yield from markdown(own_doc(name))
    base = cls.__base__
    if issubclass(cls, Exception) or base in PUBLIC.values():
        link = f"[`{base.__name__}`](#{base.__name__.lower()})" if base in PUBLIC.values() else f"`{base.__name__}`"
        yield f"It derives from {link}."
    if field_names(cls) and "Attributes:" not in own_doc(name):
        yield f"Attributes: `{'`, `'.join(field_names(cls))}`."
    if operators := [OPERATORS[member] for member in member_names(cls) if member in PROTOCOLS]:
        yield f"It supports `{'`, `'.join(operators)}`."
    members = own_members(cls)
    rows = [
        f"| `{key}`{' (settable)' * is_settable(member)} | {' '.join(inspect.getdoc(member).split())} |"
        for key, member in members.items()
        if not is_method(member)
    ]
    if rows:
        yield "\n".join(["| property | meaning |", "| --- | --- |", *rows])
    for key, member in members.items():
        if is_method(member):
            yield from (f"### {name}.{key}", call(key, member), *markdown(inspect.getdoc(member)))


def page(package):
    names = sorted(exports(package), key=str.lower)
    parts = [
        f"# {package.__name__}",
        "<!-- Made from the docstrings by `make reference`. Edit those, not this page. -->",
        inspect.getdoc(package),
        " ·\n".join(f"[{name}](#{name.lower().replace('.', '')})" for name in names),
    ]
    for name in names:
        value = PUBLIC[name]
        parts.append(f"## {name}")
        if inspect.isclass(value):
            parts += class_entry(name, value)
        else:
            parts += [call(name, value) if callable(value) else f"```text\n{name} = {constant(value)}\n```"]
            parts += markdown(own_doc(name))
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    for package in PACKAGES:
        (FOLDER / f"{package.__name__}.md").write_text(page(package), encoding="utf-8", newline="\n")
