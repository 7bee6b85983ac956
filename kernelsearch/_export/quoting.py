"""Definitions of this package as source code for a script that does not import it."""

import ast
import inspect
from collections import defaultdict
from importlib import import_module


class Quotation:
    """Collects definitions, each after all that it uses, and the imports that they need."""

    def __init__(self) -> None:
        self._definitions: dict[str, str] = {}
        self._plain_imports: set[str] = set()
        self._names_by_library: dict[str, set[str]] = defaultdict(set)

    @property
    def imports(self) -> list[str]:
        by_library = sorted(self._names_by_library.items())
        named = (f"from {library} import {', '.join(sorted(n))}" for library, n in by_library)
        return [*sorted(self._plain_imports), *named]

    @property
    def definitions(self) -> list[str]:
        """The constants, and then the functions and classes."""
        sources = list(self._definitions.values())
        constants = [source for source in sources if not source.startswith(("def ", "class "))]
        others = [source for source in sources if source not in constants]
        return ["\n".join(constants), *others] if constants else others

    def add(self, module: str, name: str) -> None:
        """Make ``name`` mean in the script what it means in ``module``."""
        if module.partition(".")[0] != "kernelsearch":
            self._names_by_library[module].add(name)
        elif name not in self._definitions:
            self._quote(module, name, inspect.getsource(import_module(module)))

    def add_import(self, statement: str) -> None:
        self._plain_imports.add(statement)

    def _quote(self, module: str, name: str, source: str) -> None:
        statements = {bound: s for s in ast.parse(source).body for bound in _bound_by(s)}
        match statement := statements[name]:
            case ast.ImportFrom(module=str(origin)):
                self.add(origin, name)
            case ast.Import():
                self.add_import(ast.unparse(statement))
            case _:
                for used in _names_in(statement):
                    if statements.get(used, statement) is not statement:
                        self.add(module, used)
                text = str(ast.get_source_segment(source, statement))
                self._definitions.setdefault(_bound_by(statement)[0], text)


def _bound_by(statement: ast.stmt) -> list[str]:
    match statement:
        case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
            return [alias.asname or alias.name for alias in aliases]
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return [name]
        case ast.Assign(targets=[target]):
            return _names_in(target)
    return []


def _names_in(tree: ast.AST) -> list[str]:
    return list(dict.fromkeys(node.id for node in ast.walk(tree) if isinstance(node, ast.Name)))
