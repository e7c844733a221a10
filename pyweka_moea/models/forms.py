"""The forms of model, by the names under which they are stored."""

from pyweka_moea.models.model import Model
from pyweka_moea.models.risk_list import RiskList
from pyweka_moea.models.rule_list import RuleList
from pyweka_moea.models.scorecard import Scorecard
from pyweka_moea.models.voting_rules import VotingRules

_FORMS: tuple[type[Model], ...] = (RuleList, RiskList, Scorecard, VotingRules)
FORMS = {form.FORM: form for form in _FORMS}
