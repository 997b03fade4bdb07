"""Definite assignment: a variable may be read only where every path to it has set it."""

from __future__ import annotations

import ast
from collections.abc import Iterable


def unset_reads(body: list[ast.stmt], variables: Iterable[str]) -> list[ast.Name]:
    """The reads of these variables that some path reaches first. No condition is evaluated, but for `while True`."""
    found: list[ast.Name] = []

    def read(node: ast.AST, unset: set[str]) -> None:
        names = (each for each in ast.walk(node) if isinstance(each, ast.Name))
        found.extend(name for name in names if name.id in unset)

    def assign(target: ast.expr, unset: set[str]) -> set[str]:
        match target:
            case ast.Name(name):
                return unset - {name}
            case ast.Tuple(items):
                for item in items:
                    unset = assign(item, unset)
            case _:
                read(target, unset)
        return unset

    def follow(statements: list[ast.stmt], unset: set[str], at_breaks: set[str]) -> set[str]:
        """What may be unset after the statements: nothing, if no path gets there."""
        for statement in statements:
            match statement:
                case ast.Assign(targets, value):
                    read(value, unset)
                    unset = assign(ast.Tuple(targets), unset)
                case ast.If(test, inside, otherwise):
                    read(test, unset)
                    unset = follow(inside, unset, at_breaks) | follow(otherwise, unset, at_breaks)
                case ast.While(ast.Constant(True), inside):
                    on_leaving: set[str] = set()
                    follow(inside, unset, on_leaving)
                    unset = on_leaving
                case ast.While(test, inside):
                    read(test, unset)
                    follow(inside, unset, set())
                case ast.For(target, source, inside):
                    read(source, unset)
                    follow(inside, assign(target, unset), set())
                case ast.With([item], inside):
                    read(item, unset)
                    unset = follow(inside, unset, at_breaks)
                case _:
                    read(statement, unset)
            if isinstance(statement, ast.Break):
                at_breaks |= unset
            if isinstance(statement, (ast.Break, ast.Continue, ast.Return, ast.Raise)):
                return set()
        return unset

    follow(body, set(variables), set())
    return found
