"""Failures that a user can act on. Each message gives the cause, the place and the next step."""


class VidiError(Exception):
    """The base of every error that vidi raises on purpose."""

    exit_code = 1

    def __reduce__(self) -> tuple[object, ...]:
        # To come back from another process, whatever arguments its class takes.
        return Exception.__new__, (type(self), *self.args), vars(self)


class UsageError(VidiError):
    """Wrong usage, no corpus, or a missing extra or program."""

    exit_code = 2


class RateLimitError(VidiError):
    """The service is limiting us, which says nothing about any one video."""

    exit_code = 75


class StaleError(VidiError):
    """A change was meant for a row as it no longer is."""

    def __init__(self, name: str) -> None:
        super().__init__(f"{name} has been changed elsewhere, so this was not saved. Look again.")


class InvalidError(VidiError):
    """A value or a file breaks the named rule."""

    def __init__(self, rule: str, message: str, file: str = "", line: int = 1) -> None:
        super().__init__(f"{file}:{line}: {message}" if file else message)
        self.rule, self.message, self.file, self.line = rule, message, file, line

    def at(self, file: str, line: int) -> InvalidError:
        """The same fault, with its place."""
        return InvalidError(self.rule, self.message, file, line)
