"""The scikit-learn face that every learner shares."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from pyweka_moea import progress
from pyweka_moea.data.dataset import Array, Attribute, Dataset, unused_name
from pyweka_moea.data.values import label_text
from pyweka_moea.errors import InputError
from pyweka_moea.files import PathLike
from pyweka_moea.formats.frames import from_table, has_names
from pyweka_moea.learners.registry import learn_and_note
from pyweka_moea.models.front import Front
from pyweka_moea.models.model import Model
from pyweka_moea.models.storage import loads


def _as_table(X: Any) -> Any:
    if isinstance(X, pd.DataFrame | Dataset) or has_names(X):
        return X
    cells = np.array(X, dtype=object) if isinstance(X, list | tuple) else X
    return check_array(cells, dtype=None, ensure_all_finite=False, input_name="X")


def _target(y: Any, taken: list[str]) -> tuple[Attribute, Array, list[Any]]:
    """The class attribute, its codes, and each code's label as the caller gave it."""
    name = y.name if isinstance(getattr(y, "name", None), str) else "class"
    if isinstance(getattr(y, "dtype", None), pd.CategoricalDtype):
        categorical = pd.Categorical(y)
        codes, labels = categorical.codes, categorical.categories.tolist()
    else:
        values = y if isinstance(y, pd.Series) else column_or_1d(y, warn=True)
        codes, unique = pd.factorize(values, sort=True)
        labels = unique.tolist()
    if not all(isinstance(label, str) for label in labels):
        if any(isinstance(label, str) for label in labels):
            raise InputError("y mixes text with other labels")
        if np.array(labels).dtype.kind not in "biuf" or not np.isfinite(labels).all():
            raise InputError("Unknown label type: y must hold text, booleans or whole numbers")
        check_classification_targets(np.array(labels))
    attribute = Attribute(unused_name(name, taken), "nominal", tuple(map(label_text, labels)))
    return attribute, codes.astype(np.int32), labels


class FrontClassifier(ClassifierMixin, BaseEstimator):
    """A subclass also inherits a settings dataclass, whose fields are its parameters."""

    verbose: bool

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Search for the front. A weight of 2 equals a repeated row; rows with no class are left out."""
        if isinstance(X, Dataset):
            raise InputError("fit takes X and y: get them from a Dataset with `X, y = data.to_pandas()`")
        table = _as_table(X)
        inputs = from_table(table)
        validate_data(self, table, y, skip_check_array=True)
        target, codes, labels = _target(y, [attribute.name for attribute in inputs.attributes])
        weights = inputs.weights if sample_weight is None else np.asarray(sample_weight, dtype=np.float64)
        for name, column in (("y", codes), ("sample_weight", weights)):
            if column.shape != (len(inputs),):
                raise InputError(f"{name} has the shape {column.shape}, and X has {len(inputs)} rows")
        data = Dataset("table", (*inputs.attributes, target), (*inputs.columns, codes), weights)
        with progress.shown(bool(self.verbose)):
            front = learn_and_note(data, self)
        schema = front.model_.schema
        if not isinstance(labels[0], str):
            front = front.with_schema(replace(schema, labels=tuple(labels[code] for code in schema.seen)))
        self._front, self.classes_ = front, front.classes_
        return self

    @property
    def _fitted(self) -> Front:
        check_is_fitted(self)
        return self._front

    @property
    def front_(self) -> list[Model]:
        """The models of the Pareto front, smallest first."""
        return self._fitted.front_

    @property
    def model_(self) -> Model:
        """The model that predicts."""
        return self._fitted.model_

    @model_.setter
    def model_(self, model: Model) -> None:
        self.choose(self.front_.index(model))

    @property
    def hypervolume_(self) -> Array:
        """The front's hypervolume after each generation or round. Empty where it is undefined."""
        return self._fitted.hypervolume_

    def choose(
        self, pick: int | str = "best", *, max_rules: int | None = None, max_conditions: int | None = None
    ) -> Self:
        """Use another model of the front, by position or by a named pick, with no new search."""
        self._fitted.choose(pick, max_rules=max_rules, max_conditions=max_conditions)
        return self

    def choose_threshold(
        self,
        *,
        probability: float | None = None,
        recall: float | None = None,
        precision: float | None = None,
        cost: float | None = None,
        positive: Any = None,
    ) -> Self:
        """Predict the positive class from a threshold on its probability, set by one aim; with none, by the likeliest.

        `recall` and `precision` are the least wanted on the training rows; `cost` is that of a miss, in false alarms.
        """
        aims = {"probability": probability, "recall": recall, "precision": precision, "cost": cost}
        self._fitted.choose_threshold(**aims, positive=positive)
        return self

    def _checked(self, X: Any) -> Any:
        """Named columns are matched by name, in any order. Unnamed ones must be those of training."""
        check_is_fitted(self)
        table = _as_table(X)
        if isinstance(table, Dataset) or (has_names(table) and hasattr(self, "feature_names_in_")):
            return table
        if table.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {table.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        return table.set_axis(range(table.shape[1]), axis=1) if isinstance(table, pd.DataFrame) else table

    def predict(self, X: Any) -> Array:
        return self._fitted.predict(self._checked(X))

    def predict_proba(self, X: Any) -> Array:
        return self._fitted.predict_proba(self._checked(X))

    def explain(self, X: Any) -> list[str]:
        """For each row, one line that says which rule or points decided."""
        return self._fitted.explain(self._checked(X))

    def save(self, path: PathLike) -> None:
        """Write the whole front, and which model is chosen, as JSON."""
        self._fitted.save(path)

    def __getstate__(self) -> dict[str, Any]:
        """The front travels as a model file, which every later release can read."""
        state = dict(super().__getstate__())
        return state | {"_front": self._front.json_text()} if "_front" in state else state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if isinstance(state.get("_front"), str):
            state = state | {"_front": loads(state["_front"], "the pickled estimator")}
        super().__setstate__(state)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_front")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _repr_html_(self) -> str:
        return self._front._repr_html_() if self.__sklearn_is_fitted__() else super()._repr_html_()

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        bundle = super()._repr_mimebundle_(**options)
        return bundle | {"text/html": self._repr_html_()} if "text/html" in bundle else bundle
