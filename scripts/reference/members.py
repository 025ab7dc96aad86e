"""List the public fields and methods of a class, from its source."""

import ast
from typing import NamedTuple

from scripts.reference.source import Module, defined_name, find_definition, show_default

_PROPERTY_DECORATORS = {"property", "cached_property"}


class Field(NamedTuple):
    """A field or a property of a class, as text. A part that it lacks is empty."""

    name: str
    annotation: str
    default: str
    description: str


class ParsedClass(NamedTuple):
    """A class statement, and the module that holds it."""

    statement: ast.ClassDef
    module: Module


def public_fields(parsed: ParsedClass) -> list[Field]:
    """Return a class's fields and then its properties, those that it inherits included."""
    fields: dict[str, Field] = {}
    properties: dict[str, Field] = {}
    for owner in [*_ancestors(parsed), parsed]:
        for member in owner.statement.body:
            name = defined_name(member)
            if not name or name.startswith("_"):
                continue
            if isinstance(member, ast.AnnAssign) and _is_shown(member):
                fields[name] = _read_field(name, member, owner.module)
            elif isinstance(member, ast.FunctionDef) and _is_property(member):
                properties[name] = _read_property(member, overridden=properties.get(name))
    return [*fields.values(), *properties.values()]


def public_methods(parsed: ParsedClass) -> list[ast.FunctionDef]:
    """Return the public methods that a class adds to those of its base classes."""
    inherited_names = set()
    for ancestor in _ancestors(parsed):
        inherited_names |= {defined_name(member) for member in ancestor.statement.body}
    return [
        member
        for member in parsed.statement.body
        if isinstance(member, ast.FunctionDef)
        and not member.name.startswith("_")
        and member.name not in inherited_names
        and not _is_property(member)
    ]


def constructor(parsed: ParsedClass) -> ast.FunctionDef | None:
    """Return the `__init__` that a class itself defines, if any."""
    for member in parsed.statement.body:
        if isinstance(member, ast.FunctionDef) and member.name == "__init__":
            return member
    return None


def _ancestors(parsed: ParsedClass) -> list[ParsedClass]:
    """Return those of a class's base classes that vidi defines, the most distant first."""
    ancestors = []
    for base in parsed.statement.bases:
        definition = find_definition(parsed.module, ast.unparse(base))
        if definition and isinstance(definition.statement, ast.ClassDef):
            parent = ParsedClass(definition.statement, definition.module)
            ancestors += [*_ancestors(parent), parent]
    return ancestors


def _is_property(method: ast.FunctionDef) -> bool:
    decorators = {ast.unparse(decorator) for decorator in method.decorator_list}
    return bool(decorators & _PROPERTY_DECORATORS)


def _is_shown(field: ast.AnnAssign) -> bool:
    """Return False for a class variable, and for bookkeeping that is kept out of the `repr`."""
    if ast.unparse(field.annotation).startswith("ClassVar"):
        return False
    repr_option = (_field_options(field) or {}).get("repr")
    return repr_option is None or bool(ast.literal_eval(repr_option))


def _field_options(field: ast.AnnAssign) -> dict[str | None, ast.expr] | None:
    """Return the keyword arguments of a field's `field(...)` or `Field(...)`, if it has one."""
    match field.value:
        case ast.Call(func=ast.Name(id="field" | "Field"), keywords=keywords):
            return {keyword.arg: keyword.value for keyword in keywords}
    return None


def _read_field(name: str, field: ast.AnnAssign, module: Module) -> Field:
    default = field.value
    description = module.comment_on(field)
    options = _field_options(field)
    if options is not None:
        default = options.get("default")
        if "default_factory" in options:
            default = ast.Call(options["default_factory"])
        if "description" in options:
            description = ast.literal_eval(options["description"])
    default_text = show_default(default, module) if default else ""
    return Field(name, ast.unparse(field.annotation), default_text, description)


def _read_property(method: ast.FunctionDef, overridden: Field | None) -> Field:
    """Describe a property. Without a docstring, it keeps that of the property it overrides."""
    annotation = ast.unparse(method.returns) if method.returns else ""
    inherited_description = overridden.description if overridden else ""
    description = ast.get_docstring(method) or inherited_description
    return Field(method.name, annotation, default="", description=description)
