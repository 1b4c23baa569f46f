"""What the command prints as warnings."""

import warnings
from collections.abc import Iterable


class FitWarning(UserWarning):
    """Something to beware of in the data, the fit or the points."""


def show(messages: Iterable[str]) -> None:
    """Blames the line that called the public function which calls this."""
    for message in messages:
        warnings.warn(message, FitWarning, stacklevel=3)
