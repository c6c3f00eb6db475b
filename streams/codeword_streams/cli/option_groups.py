"""Share a group of options between commands. Typer has no built-in option groups."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

type Command = Callable[..., None]


def add_option_group(
    parameter_name: str, parse_options: Callable[..., object]
) -> Callable[[Command], Command]:
    """Return a decorator that adds the parameters of `parse_options` to a command's options.

    The command receives the result of `parse_options` as `parameter_name`. Typer reads the
    combined signature, whose parameter names must be unique.
    """
    group_parameters = inspect.signature(parse_options).parameters

    def decorate_command(command: Command) -> Command:
        @wraps(command, assigned=["__name__", "__doc__"])
        def invoke_command(**arguments: Any) -> None:
            group_arguments = {name: arguments.pop(name) for name in group_parameters}
            command(**arguments, **{parameter_name: parse_options(**group_arguments)})

        parameters = [*inspect.signature(command).parameters.values(), *group_parameters.values()]
        invoke_command.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
            [
                parameter.replace(kind=parameter.KEYWORD_ONLY)
                for parameter in parameters
                if parameter.name != parameter_name
            ]
        )
        return invoke_command

    return decorate_command
