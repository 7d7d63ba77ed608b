"""Real signatures and help for functions that take declared settings as `**keywords`."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar, get_type_hints

Function = TypeVar("Function", bound=Callable[..., Any])


def with_keywords(declarations: type) -> Callable[[Function], Function]:
    """Spell out `**keywords` from a TypedDict of `Annotated[type, Rule]`, for Shift-Tab and completion.

    Their NumPy-style entries take the place of the line `{keywords}` in the docstring.
    """

    def decorate(function: Function) -> Function:
        signature = inspect.signature(function)
        parameters = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
        entries = []
        for name, hint in get_type_hints(declarations, include_extras=True).items():
            kind, rule = hint.__origin__, hint.__metadata__[0]
            parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=rule.default))
            shown = inspect.formatannotation(kind).replace("collections.abc.", "").replace("typing.", "")
            entries.append(f"{name} : {shown}, default {rule.default!r}\n    {rule.doc}")
        function.__dict__["__signature__"] = signature.replace(parameters=parameters)
        function.__doc__ = inspect.cleandoc(function.__doc__ or "").replace("{keywords}", "\n".join(entries))
        return function

    return decorate
