"""The forms of model, by the names under which they are stored."""

from collections.abc import Iterable
from typing import Any

from pyweka_moea.models.band_list import BandList
from pyweka_moea.models.class_card import ClassScorecard
from pyweka_moea.models.model import Model, Rule
from pyweka_moea.models.risk_list import RiskList
from pyweka_moea.models.rule_list import RuleList
from pyweka_moea.models.scorecard import Scorecard
from pyweka_moea.models.voting_rules import VotingRules
from pyweka_moea.schema.schema import Schema

_CLASS_FORMS: tuple[type[Model], ...] = (RuleList, RiskList, Scorecard, VotingRules)
_SCALAR_FORMS: tuple[type[Model], ...] = (BandList, Scorecard)


def card_form(schema: Schema) -> type[Scorecard] | type[ClassScorecard]:
    return Scorecard if schema.is_scalar or len(schema.seen) == 2 else ClassScorecard


def new_card(schema: Schema, rules: Iterable[Rule], **fields: Any) -> Scorecard | ClassScorecard:
    """A draft, which `estimate` completes."""
    return card_form(schema)(schema, tuple(rules), **fields)


def forms_for(schema: Schema) -> dict[str, type[Model]]:
    forms = _SCALAR_FORMS if schema.is_scalar else _CLASS_FORMS
    return {form.FORM: form for form in forms} | {Scorecard.FORM: card_form(schema)}
