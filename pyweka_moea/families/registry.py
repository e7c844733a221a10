"""The families by name. Classes stand apart, since the schema alone says all about them."""

from pyweka_moea.families.classes import Classes
from pyweka_moea.families.cox import Cox
from pyweka_moea.families.family import ScalarFamily
from pyweka_moea.families.normal import Normal
from pyweka_moea.families.poisson import Poisson

_SCALAR: tuple[type[ScalarFamily], ...] = (Normal, Poisson, Cox)
SCALAR_FAMILIES = {family.NAME: family for family in _SCALAR}
FAMILIES = {Classes.NAME: Classes, **SCALAR_FAMILIES}
