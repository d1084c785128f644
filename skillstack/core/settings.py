"""Settings are declared once: as fields of a dataclass, with a default, a range and a docstring.

pydantic checks them against their annotations, whether they come from Python or from a config. The
config's defaults and the manual's reference are generated from the same fields.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import MISSING, dataclass, fields
from functools import cache, wraps
from typing import Annotated, Any, TypeVar

import numpy as np
from annotated_types import Ge, Gt, Le
from pydantic import AllowInfNan, BeforeValidator, ConfigDict, TypeAdapter, ValidationError
from pydantic_core import core_schema

from skillstack.core.errors import SkillstackError, check_keys

Number = Annotated[float, AllowInfNan(False)]
Positive = Annotated[Number, Gt(0)]
NotNegative = Annotated[Number, Ge(0)]
Fraction = Annotated[NotNegative, Le(1)]
Natural = Annotated[int, Ge(0)]
Count = Annotated[int, Ge(1)]
# Beyond these, memory runs out or building takes hours before any other check could speak.
Few = Annotated[Count, Le(1024)]  # layers, heads, frames
Size = Annotated[Count, Le(16_384)]  # of a layer, a vector or a sequence
Many = Annotated[Count, Le(131_072)]  # environments, samples, iterations
BatchSize = Annotated[Count, Le(1_048_576)]
# Of observation groups. One name needs no brackets.
Names = Annotated[Sequence[str] | None, BeforeValidator(lambda x: [x] if type(x) is str else x)]

Result = TypeVar("Result")
_STRICT = ConfigDict(strict=True, extra="forbid", arbitrary_types_allowed=True)
_TYPES_IN_WORDS = {
    "int_type": "a whole number",
    "float_type": "a number",
    "bool_type": "true or false",
    "string_type": "a name",
    "dict_type": "a mapping",
    "callable_type": "a part or a function",
}


@dataclass(frozen=True)
class Settings:
    """A frozen dataclass that checks its fields. Override `__post_init__` to compare them."""

    def __post_init__(self) -> None:
        for field in fields(self):
            value = checked(field.type, field.name, getattr(self, field.name))
            object.__setattr__(self, field.name, value)

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: Any) -> core_schema.CoreSchema:
        return core_schema.is_instance_schema(cls)  # an instance has checked itself


def takes_settings(function: Callable[..., Result]) -> Callable[..., Result]:
    """Lets callers give the fields of its `Settings` arguments as keywords, side by side.

    So `SAC(interface, width=64, batch_size=32)` makes both of SAC's dataclasses. One that is given
    by position is taken as it is. Keyword-only arguments are checked as fields are.
    """
    signature = inspect.signature(function)
    own = signature.parameters
    groups = {name: x.annotation for name, x in own.items() if _is_settings(x.annotation)}
    flat = [each for name, each in own.items() if name not in groups]
    flat += [_as_parameter(field) for group in groups.values() for field in fields(group)]
    flat.sort(key=lambda each: each.kind)
    is_open = flat[-1].kind is inspect.Parameter.VAR_KEYWORD

    @wraps(function)
    def call(*arguments: Any, **settings: Any) -> Result:
        if not is_open:
            check_keys("", settings, [each.name for each in flat])
        for name in [x for x in settings if x in own and own[x].kind is own[x].KEYWORD_ONLY]:
            settings[name] = checked(own[name].annotation, name, settings[name])
        made = {
            name: group(
                **{x.name: settings.pop(x.name) for x in fields(group) if x.name in settings}
            )
            for name, group in groups.items()
            if name not in list(own)[: len(arguments)]
        }
        return function(*arguments, **made, **settings)

    call.__signature__ = signature.replace(parameters=flat)  # type: ignore[attr-defined]
    return call


def checked(kind: Any, name: str, value: Any) -> Any:
    """`value` as the annotation `kind` has it, or else an error that begins with `name`."""
    try:
        return _adapter(kind).validate_python([plain := _plain(value)])[0]
    except ValidationError as error:
        raise SkillstackError(_explained(name, plain, error)) from None


@cache
def _adapter(kind: Any) -> TypeAdapter:
    return TypeAdapter(list[kind], config=_STRICT)  # in a list, any type takes this config


def _plain(value: Any) -> Any:
    """Without NumPy's or OmegaConf's types. YAML and Hydra read a count such as 1e5 as a float."""
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist())
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, Sequence | Set) and not isinstance(value, str | bytes):
        return [*map(_plain, sorted(value, key=str) if isinstance(value, Set) else value)]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _explained(name: str, value: Any, error: ValidationError) -> str:
    """A union fails once for each of its types. The failure that got furthest says the most."""
    failures = []
    for each in error.errors():
        place, node = name, value
        for key in each["loc"][1:]:  # keys and indices, among the names of a union's types
            if key in (node if isinstance(node, dict) else _indices(node)):
                place, node = f"{place}.{key}", node[key]
        if each["type"] == "missing":
            return f"{place} needs {each['loc'][-1]}."
        if each["type"] in ("too_short", "too_long"):
            is_short = each["type"] == "too_short"
            limit = each["ctx"]["min_length" if is_short else "max_length"]
            return f"{place} must have at {'least' if is_short else 'most'} {limit} entries."
        if each["type"] == "extra_forbidden":
            return f"Unknown config key '{place}'."
        wanted = _TYPES_IN_WORDS.get(each["type"], each["msg"].removeprefix("Input should be "))
        wanted = "a list" if "Sequence" in wanted or each["type"] == "list_type" else wanted
        is_of_range = not each["type"].endswith(("_type", "_of", "_str", "literal_error"))
        failures.append(((len(place), is_of_range), place, wanted, node))
    rank, place, _, node = max(failures, key=lambda each: each[0])
    options = dict.fromkeys(wanted for its, _, wanted, _ in failures if its == rank)
    return f"{place} must be {' or '.join(options)}, not {node!r}."


def _indices(node: Any) -> range:
    return range(len(node) if isinstance(node, list) else 0)


def _is_settings(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, Settings)


def _as_parameter(field: Any) -> inspect.Parameter:
    default = inspect.Parameter.empty if field.default is MISSING else field.default
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(field.name, kind, default=default, annotation=field.type)
