"""Build docs/api.md from the signatures, docstrings and fields of what `vidi_tools.api` exports."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from scripts.reference import markdown, members
from scripts.reference.source import Definition, Module, find_definition, parse_module, show_default
from vidi_tools import api

_MAX_SIGNATURE_WIDTH = 88  # A longer signature gets one line for each parameter.
_INTRODUCTION = """\
This page lists everything that `vidi_tools.api` exports. The [Python page](python.md) has examples,
and says which function does the work of which command."""


class _Entry(NamedTuple):
    """The part of the page that describes one exported name."""

    name: str
    section: str  # "Functions", "Classes" or "Type aliases and constants"
    heading: str  # It tells `diff` from `Diff`, since anchors ignore case.
    blocks: list[str]


def page_blocks() -> Iterator[str]:
    """Yield the page's Markdown blocks: an index, and then each kind of name in its section."""
    entries_of_section: dict[str, list[_Entry]] = {"Functions": [], "Classes": []}
    for name in sorted(api.__all__):
        entry = _describe(name, _exported_definition(name))
        entries_of_section.setdefault(entry.section, []).append(entry)

    yield "# API reference"
    yield _INTRODUCTION
    for section, entries in entries_of_section.items():
        links = [markdown.link_to_heading(entry.name, entry.heading) for entry in entries]
        yield f"**{section}:**\n" + ",\n".join(links)
    for section, entries in entries_of_section.items():
        yield f"## {section}"
        for entry in entries:
            yield f"### {entry.heading}"
            yield from entry.blocks


def _exported_definition(name: str) -> Definition:
    api_module = parse_module(api.__name__)
    definition = find_definition(api_module, name) if api_module else None
    if definition is None:
        raise LookupError(f"no import in vidi_tools/api/__init__.py leads to `{name}`")
    return definition


def _describe(name: str, definition: Definition) -> _Entry:
    module = definition.module
    match definition.statement:
        case ast.FunctionDef() as function:
            blocks = _function_blocks(name, function, module)
            return _Entry(name, "Functions", heading=name, blocks=blocks)
        case ast.ClassDef() as statement:
            blocks = list(_class_blocks(members.ParsedClass(statement, module)))
            return _Entry(name, "Classes", heading=f"class {name}", blocks=blocks)
        case assignment:
            source = markdown.code_block("text", [ast.unparse(assignment)])
            blocks = [source, module.comment_on(assignment)]
            return _Entry(name, "Type aliases and constants", f"{name} definition", blocks)


def _class_blocks(parsed: members.ParsedClass) -> Iterator[str]:
    """Yield a class's docstring, base classes, constructor, table of fields, and methods."""
    statement = parsed.statement
    yield ast.get_docstring(statement) or ""
    base_names = [ast.unparse(base) for base in statement.bases]
    for base_name in base_names:
        if base_name in api.__all__:
            link = markdown.link_to_heading(base_name, f"class {base_name}")
            yield f"It is a subclass of {link}."
    constructor = members.constructor(parsed)
    if constructor:
        yield from _function_blocks(statement.name, constructor, parsed.module)
    yield _fields_table(members.public_fields(parsed))
    for method in members.public_methods(parsed):
        yield from _function_blocks(f"{statement.name}.{method.name}", method, parsed.module)


def _fields_table(fields: list[members.Field]) -> str:
    rows = []
    for field in fields:
        as_code = map(markdown.code, [field.name, field.annotation, field.default])
        rows.append([*as_code, field.description])
    return markdown.table(["Field", "Type", "Default", "Meaning"], rows)


def _function_blocks(name: str, function: ast.FunctionDef, module: Module) -> list[str]:
    """Return a function's signature, under the name that a caller uses, and its docstring."""
    parameters = _parameters(function.args, module)
    returns = ""
    if function.returns and function.name != "__init__":
        returns = f" -> {ast.unparse(function.returns)}"
    one_line = f"{name}({', '.join(parameters)}){returns}"
    if len(one_line) <= _MAX_SIGNATURE_WIDTH:
        lines = [one_line]
    else:
        parameter_lines = [f"    {parameter}," for parameter in parameters]
        lines = [f"{name}(", *parameter_lines, f"){returns}"]
    return [markdown.code_block("python", lines), ast.get_docstring(function) or ""]


def _parameters(arguments: ast.arguments, module: Module) -> list[str]:
    """Return the text of each parameter of a signature, without `self` or `cls`."""

    def show(parameter: ast.arg, default: ast.expr | None) -> str:
        text = ast.unparse(parameter)
        return f"{text} = {show_default(default, module)}" if default else text

    positional = [*arguments.posonlyargs, *arguments.args]
    # The defaults belong to the last parameters.
    padding = [None] * (len(positional) - len(arguments.defaults))
    texts = list(map(show, positional, [*padding, *arguments.defaults], strict=True))
    if arguments.vararg:
        texts.append(f"*{ast.unparse(arguments.vararg)}")
    elif arguments.kwonlyargs:
        texts.append("*")
    texts += map(show, arguments.kwonlyargs, arguments.kw_defaults, strict=True)
    if arguments.kwarg:
        texts.append(f"**{ast.unparse(arguments.kwarg)}")
    return [text for text in texts if text not in ("self", "cls")]
