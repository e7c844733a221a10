"""Options that do not apply to the variant of a learner that was chosen."""

from typing import Any

from pyweka_moea.errors import warn
from pyweka_moea.learners.parameters.declaration import parameters_of


def note_unused(settings: Any) -> None:
    """Warn of those that are set. Release 0.1.1 accepted them, so they cannot be refused.

    Settings that have such options name them in `_unused`, each with the variant that has no use for it.
    """
    unused = settings._unused() if hasattr(settings, "_unused") else {}
    for parameter in parameters_of(settings):
        if parameter.name in unused and getattr(settings, parameter.name) != parameter.default:
            warn(f"{parameter.name} has no effect on {unused[parameter.name]}")
