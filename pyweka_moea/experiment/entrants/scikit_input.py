"""How nominal and missing values reach a scikit-learn learner."""

from collections.abc import Callable
from typing import Any

from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, TargetEncoder
from sklearn.utils import get_tags

from pyweka_moea.experiment.task import Task
from pyweka_moea.formats.frames import has_names
from pyweka_moea.learners.estimator import FrontEstimator

MOST_CATEGORIES = 255  # histogram boosting's own limit; it also keeps a column of identifiers from filling the memory
_ENCODERS = (ColumnTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder)


def _steps(estimator: Any) -> list[Any]:
    """What the rows pass through, in order, inside any pipelines, searches and other wrappers."""
    if isinstance(estimator, Pipeline):
        return [inner for _, step in estimator.steps if hasattr(step, "fit") for inner in _steps(step)]
    inner = getattr(estimator, "estimator", None)
    return _steps(inner) if hasattr(inner, "fit") else [estimator]


def _accepts(step: Any, kind: str) -> bool:
    try:
        return bool(getattr(get_tags(step).input_tags, kind))
    except AttributeError:  # written before scikit-learn had tags
        return False


def _reads_columns_itself(estimator: Any, X: Any) -> bool:
    if any(isinstance(part, _ENCODERS) for part in estimator.get_params().values()):
        return True
    first = _steps(estimator)[0]
    if getattr(first, "categorical_features", None) == "from_dtype":
        labels = X.select_dtypes(exclude="number")
        return all(labels[name].dtype == "category" and labels[name].nunique() <= MOST_CATEGORIES for name in labels)
    return isinstance(first, FrontEstimator) or _accepts(first, "string")


def _takes_gaps(estimator: Any) -> bool:
    steps = _steps(estimator)
    if any(type(step).__name__.endswith("Imputer") for step in steps):
        return True
    return all(_accepts(step, "allow_nan") for step in steps) and (len(steps) > 1 or _accepts(estimator, "allow_nan"))


def table_for(estimator: Any, task: Task) -> tuple[Any, Any, bool]:
    """X without the columns that no model may use, the classes or numbers, and whether X still needs `encoder`."""
    data = task.for_peers()
    X, y = data.to_pandas()
    if task.given:
        own_X = task.given[0]
        y = task.given[1] if task.classes else y
        names = own_X.columns if has_names(own_X) else [attribute.name for attribute in task.schema.attributes]
        hidden = {*task.roles.left_out, task.schema.target.name}
        own_X = own_X.loc[:, [name not in hidden for name in names]]
        if _reads_columns_itself(estimator, own_X):
            return own_X, y, False
    if _reads_columns_itself(estimator, X):
        return X, y, False
    for attribute, column in zip(data.attributes, data.columns, strict=True):
        if attribute.kind == "date" and attribute.name in X:
            X[attribute.name] = column
    return X, y, True


def encoder(estimator: Any, X: Any, drops_a_label: bool) -> tuple[Callable[[Any], Any], list[str]]:
    """Learns from training rows to make numbers, and names them: the numeric columns, then 0 or 1 for each label.

    Cox's model has no penalty by default, and no solution unless each column drops a label.
    """
    numeric = list(X.select_dtypes("number"))
    nominal = [name for name in X if name not in numeric]
    imputer = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    drop = "first" if drops_a_label else None
    one_hot = OneHotEncoder(drop=drop, handle_unknown="ignore", max_categories=MOST_CATEGORIES, sparse_output=False)
    steps = [("numeric", "passthrough" if _takes_gaps(estimator) else imputer, numeric), ("nominal", one_hot, nominal)]
    fitted = ColumnTransformer(steps).fit(X)
    return fitted.transform, [name.partition("__")[2] for name in fitted.get_feature_names_out()]
