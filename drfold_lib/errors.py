"""The one exception that stands for a fault in what the user gave us."""


class InputError(ValueError):
    """Bad input. The message is one line that names the file, the record and the fix."""
