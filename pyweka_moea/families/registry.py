"""The families by name. Of those that suit a table, `auto` chooses the last."""

from pyweka_moea.families.classes import Classes
from pyweka_moea.families.cox import Cox
from pyweka_moea.families.family import Family, ScalarFamily
from pyweka_moea.families.normal import Normal
from pyweka_moea.families.ordinal import Ordinal
from pyweka_moea.families.poisson import Poisson
from pyweka_moea.families.tweedie import Gamma, Tweedie

_REGISTERED: tuple[type[Family], ...] = (Classes, Ordinal, Normal, Poisson, Tweedie, Gamma, Cox)

FAMILIES = {family.NAME: family for family in _REGISTERED}
SCALAR_FAMILIES = {name: family for name, family in FAMILIES.items() if issubclass(family, ScalarFamily)}
FAMILY_SETTINGS = tuple(dict.fromkeys(setting for family in _REGISTERED for setting in family.TAKES))
FAMILY_HELP = ", ".join(f"{name} for {family.SUMMARY}" for name, family in FAMILIES.items())
