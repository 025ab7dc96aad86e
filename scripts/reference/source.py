"""Find a name's definition in vidi's source files.

The files are parsed, not imported. That needs no extra, shows types as they are written, and keeps
the comments that describe dataclass fields.
"""

import ast
import io
import tokenize
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_REPOSITORY = Path(__file__).parents[2]


@dataclass(frozen=True)
class Module:
    """A parsed source file. Both kinds of comment are keyed by line number, and have no `#`."""

    tree: ast.Module
    whole_line_comments: dict[int, str]
    trailing_comments: dict[int, str]

    def comment_on(self, statement: ast.stmt) -> str:
        """Return the comment lines directly above a statement, joined with those beside it."""
        comments: list[str] = []
        line = statement.lineno - 1
        while line in self.whole_line_comments:
            comments.insert(0, self.whole_line_comments[line])
            line -= 1
        last_line = statement.end_lineno or statement.lineno
        for line in range(statement.lineno, last_line + 1):
            if line in self.trailing_comments:
                comments.append(self.trailing_comments[line])
        return " ".join(comments)


@dataclass(frozen=True)
class Definition:
    """The statement that defines a name, and the module that holds it."""

    statement: ast.stmt
    module: Module


@cache
def parse_module(dotted_name: str) -> Module | None:
    """Parse one of vidi's modules. Return None for a module of another library."""
    stem = _REPOSITORY.joinpath(*dotted_name.split("."))
    path = stem / "__init__.py" if stem.is_dir() else stem.with_suffix(".py")
    if not path.is_file():
        return None
    text = path.read_text(encoding="utf-8")
    module = Module(ast.parse(text), whole_line_comments={}, trailing_comments={})
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        if token.type == tokenize.COMMENT:
            line, _column = token.start
            is_whole_line = token.line.lstrip().startswith("#")
            comments = module.whole_line_comments if is_whole_line else module.trailing_comments
            comments[line] = token.string.removeprefix("#").strip()
    return module


def find_definition(module: Module, name: str) -> Definition | None:
    """Return the definition of a name that a module uses, following its `from` imports.

    Return None if the name is a builtin or comes from another library.
    """
    for statement in module.tree.body:
        if defined_name(statement) == name:
            return Definition(statement, module)
    imports = [node for node in ast.walk(module.tree) if isinstance(node, ast.ImportFrom)]
    for statement in imports:
        for alias in statement.names:
            if (alias.asname or alias.name) == name and statement.module:
                origin = parse_module(statement.module)
                return find_definition(origin, alias.name) if origin else None
    return None


def defined_name(statement: ast.stmt) -> str | None:
    """Return the name that a statement defines, or None if it does not define exactly one."""
    match statement:
        case (
            ast.FunctionDef(name=name)
            | ast.ClassDef(name=name)
            | ast.TypeAlias(name=ast.Name(id=name))
            | ast.AnnAssign(target=ast.Name(id=name))
            | ast.Assign(targets=[ast.Name(id=name)])
        ):
            return name
    return None


def show_default(default: ast.expr, module: Module) -> str:
    """Return a default value as source text, with a named constant replaced by its value."""
    if isinstance(default, ast.Name):
        match find_definition(module, default.id):
            case Definition(statement=ast.Assign(value=ast.Constant() as constant)):
                return ast.unparse(constant)
    return ast.unparse(default)
