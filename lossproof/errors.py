"""The two ways in which a check can end without a verdict."""


class InputError(ValueError):
    """The input cannot be checked. The message names the cause."""


class InternalError(RuntimeError):
    """The kernel proved a step that the refuter broke. This is a bug in lossproof."""
