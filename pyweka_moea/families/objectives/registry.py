"""The objectives by name."""

from pyweka_moea.families.objectives.labels import Accuracy, BalancedAccuracy, LabelObjective, Mcc, Rmse, RocArea
from pyweka_moea.families.objectives.log_loss import LogLoss
from pyweka_moea.families.objectives.objective import Objective

_KINDS: tuple[type[Objective], ...] = (Accuracy, BalancedAccuracy, Mcc, RocArea, Rmse, LogLoss)
OBJECTIVES = {kind.NAME: kind for kind in _KINDS}
LABEL_OBJECTIVES = {kind.NAME: kind for kind in _KINDS if issubclass(kind, LabelObjective)}
