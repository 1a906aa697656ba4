"""What can be told of a Python file without running it."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from pathlib import Path

from lossproof.catalogue import BUNDLED

_FUNCTIONS = ast.FunctionDef | ast.AsyncFunctionDef
# The arguments that each method takes, which tell `d.step(...)` from `optimiser.step()`.
_ARGUMENTS = {"step": 3, "define": 3, "then": 2, "borrow": 2}


class PythonSource:
    """One that does not parse is judged by its words, so that its error is reported."""

    def __init__(self, file: Path) -> None:
        self.file, text = file, file.read_bytes()
        try:
            self.tree, self.unparsed = ast.parse(text), b""
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            self.tree, self.unparsed = ast.Module([], []), text.replace(b"\0", b"")

    @property
    def defines_tests(self) -> bool:
        nodes = (n for n in ast.walk(self.tree) if isinstance(n, _FUNCTIONS | ast.ClassDef))
        return any(node.name.startswith(("test", "Test")) for node in nodes)

    @property
    def uses_lossproof(self) -> bool:
        """By an import of it or of a bundled file, or by a step with a label spelled out."""
        for node in ast.walk(self.tree):
            match node:
                case ast.Import(names=names):
                    if any(alias.name.partition(".")[0] == "lossproof" for alias in names):
                        return True
                case ast.ImportFrom(module=str(module), level=0):
                    if module.partition(".")[0] == "lossproof":
                        return True
                case ast.ImportFrom(module=module, names=names, level=level):
                    stems = [module] if module else [alias.name for alias in names]
                    if any(self._is_bundled(stem, level) for stem in stems):
                        return True
                case ast.Call(func=ast.Attribute(attr="step"), args=[ast.Constant(str()), _, _]):
                    return True
        return b"lossproof" in self.unparsed

    def _is_bundled(self, stem: str, level: int) -> bool:
        folder = self.file.absolute().joinpath(*[".."] * level).resolve()
        has_own = (folder / f"{stem}.py").exists() or (folder / stem).exists()
        return not has_own and (BUNDLED / f"{stem}.py").is_file()

    @property
    def may_make_derivation(self) -> bool:
        """Unlike a script that has nothing to do with them, which must not be started."""
        names = (getattr(node, "id", getattr(node, "attr", "")) for node in ast.walk(self.tree))
        return self.uses_lossproof or bool(self._from_helpers) or "Derivation" in names

    @property
    def writes_lines(self) -> bool:
        """Whether running it, but not its tests, reaches a derivation's line or a helper."""
        helpers = self._from_helpers
        for node in self._reached():
            if isinstance(node, ast.Call):
                called = node.func.value if isinstance(node.func, ast.Attribute) else node.func
                from_helper = isinstance(called, ast.Name) and {called.id, "*"} & helpers
                if _writes_line(node) or from_helper:
                    return True
        return b"Derivation" in self.unparsed

    @property
    def _from_helpers(self) -> set[str]:
        """The names that it imports from its neighbours or from the catalogue."""
        names = set()
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Import | ast.ImportFrom):
                for alias in node.names:
                    module = getattr(node, "module", alias.name) or ""
                    is_private = module.startswith("_") and not module.startswith("__")
                    is_near = module.startswith(("derivations.", "lossproof.catalogue"))
                    if getattr(node, "level", 0) or is_private or is_near:
                        names.add(alias.asname or alias.name)
        return names

    def _reached(self) -> Iterator[ast.AST]:
        """The code outside functions, and that of the functions and methods which it names."""
        waiting: dict[str, list[ast.AST]] = {}
        named: set[str] = set()
        pending: list[ast.AST] = [self.tree]
        while pending:
            yield (node := pending.pop())
            if isinstance(node, _FUNCTIONS) and not {node.name} & {*named, "__init__"}:
                waiting.setdefault(node.name, []).extend(node.body)
                continue
            if isinstance(node, ast.Name | ast.Attribute):
                named.add(name := node.id if isinstance(node, ast.Name) else node.attr)
                pending += waiting.pop(name, [])
            pending += ast.iter_child_nodes(node)

    def blocks_with_lines(self) -> Iterator[tuple[range, str]]:
        """The line numbers of each block that writes lines. Then its name, if another file may
        be meant to run it: not so under `if __name__ == "__main__"`, or if it takes nothing."""
        tests = (node for node in self.tree.body if isinstance(node, ast.If))
        guards = [node for node in tests if "'__main__'" in ast.unparse(node.test)]
        named = {n.id for guard in guards for n in ast.walk(guard) if isinstance(n, ast.Name)}
        for node in self.tree.body:
            name = node.name if isinstance(node, _FUNCTIONS | ast.ClassDef) else ""
            is_block = node in guards or (name and not name.lower().startswith("test"))
            if is_block and any(map(_writes_line, ast.walk(node))):
                is_bare = isinstance(node, _FUNCTIONS) and not ast.unparse(node.args)
                is_own = name in named or (is_bare and not getattr(node, "decorator_list", ()))
                yield range(node.lineno, (node.end_lineno or 0) + 1), "" if is_own else name

    def discarded_verdicts(self) -> Iterator[int]:
        """The lines at which `prove` is called and nothing looks at its verdict."""
        for node in ast.walk(self.tree):
            match node:
                case ast.Expr(ast.Call(func=ast.Name(id="prove") | ast.Attribute(attr="prove"))):
                    yield node.lineno


def _writes_line(node: ast.AST) -> bool:
    match node:
        case ast.Call(func=ast.Name(id="Derivation") | ast.Attribute(attr="Derivation")):
            return True
        case ast.Call(func=ast.Attribute(attr="step"), args=[ast.Constant(str()), _]):
            return True
        case ast.Call(func=ast.Attribute(attr=method), args=args, keywords=keywords):
            is_spread = any(isinstance(argument, ast.Starred) for argument in args)
            return method in _ARGUMENTS and (
                is_spread or len(args) + len(keywords) >= _ARGUMENTS[method]
            )
    return False
