"""The one error that users are meant to read."""


class UserError(Exception):
    """A problem that the user can put right. The text gives the place, the value and the way out.

    The command line prints it without a traceback.
    """


def describe_os_error(error: OSError) -> str:
    place = f"{error.filename}: " if error.filename else ""
    return f"{place}{error.strerror or error}"
