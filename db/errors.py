"""The faults that a user can mend, each told in one line."""


class RollscopeError(Exception):
    """A wrong call or unusable input. The message is written for the user."""


class UnreadableError(RollscopeError):
    """A file or record that cannot be read. The message gives the reason, not the place."""
