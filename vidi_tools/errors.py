"""The exceptions that vidi raises for failures that a user can act on.

Each message gives the cause, the place and the next step. The command line prints the message with
no traceback, and exits with the exception's `exit_code`.
"""


class VidiError(Exception):
    """The base class of every error that vidi raises on purpose."""

    exit_code = 1

    def __reduce__(self) -> tuple[object, ...]:
        # Errors are pickled to come back from worker processes. The default would call `__init__`
        # with `args`, which fails for a subclass that takes other arguments, so skip `__init__`.
        return Exception.__new__, (type(self), *self.args), vars(self)


class UsageError(VidiError):
    """The call was wrong, there is no corpus, or an extra or a program is not installed."""

    exit_code = 2


class RateLimitError(VidiError):
    """A service is limiting our requests. This says nothing about any one video."""

    exit_code = 75  # EX_TEMPFAIL of sysexits.h: try again later


class StaleError(VidiError):
    """An edit was refused because someone else changed the row after it was read."""

    def __init__(self, name: str) -> None:
        super().__init__(f"{name} has been changed elsewhere, so this was not saved. Look again.")


class InvalidError(VidiError):
    """A value or a file breaks a validation rule.

    `rule` is the rule's name as `vidi check` reports it, and `message` is the text without its
    place. `file` is empty if the value came from no file. `line` counts from 1.
    """

    def __init__(self, rule: str, message: str, file: str = "", line: int = 1) -> None:
        super().__init__(f"{file}:{line}: {message}" if file else message)
        self.rule = rule
        self.message = message
        self.file = file
        self.line = line

    def at(self, file: str, line: int) -> InvalidError:
        """Return a copy of this error that names the file and line where it was found."""
        return InvalidError(self.rule, self.message, file, line)
