"""The scikit-learn face that every learner shares."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_array, check_is_fitted

from pyweka_moea import progress
from pyweka_moea.data.dataset import MISSING, Array, Dataset, checked_weights
from pyweka_moea.data.matching import label_codes
from pyweka_moea.errors import InputError, warn
from pyweka_moea.files import PathLike
from pyweka_moea.formats.frames import as_table, from_labels, from_xy, has_names
from pyweka_moea.learners.registry import learn_and_note
from pyweka_moea.models.front import Front
from pyweka_moea.models.model import Model
from pyweka_moea.models.storage import loads

# Cross-validation fits a clone in each fold, and Python forgets its warnings in between. So an estimator's clones
# share the notes that one of them has given.
_notes_of_clones: WeakKeyDictionary[Any, set[str]] = WeakKeyDictionary()
_notes_of_siblings: WeakKeyDictionary[Any, set[str]] = WeakKeyDictionary()


class FrontClassifier(ClassifierMixin, BaseEstimator):
    """A subclass also inherits a settings dataclass, whose fields are its parameters."""

    verbose: bool

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Search for the front. A weight of 2 equals a repeated row; rows with no class are left out."""
        if isinstance(X, Dataset):
            raise InputError("fit takes X and y: get them from a Dataset with `X, y = data.to_pandas()`")
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        table = as_table(X)
        if isinstance(table, np.ndarray):
            check_array(table, dtype=None, ensure_all_finite=False, input_name="X")
        # Cuts between a float32's exact values hold whether it is later widened to its decimal or bit for bit.
        data, labels = from_xy(table, y, sample_weight, widen=False)
        with progress.shown(bool(self.verbose)):
            front = learn_and_note(data, self, _notes_of_siblings.get(self))
        schema = front.model_.schema
        if not isinstance(labels[0], str):
            front = front.with_schema(replace(schema, labels=tuple(labels[code] for code in schema.seen)))
        self._front, self.classes_ = front, front.classes_
        self.n_features_in_ = len(schema.attributes)
        self.__dict__.pop("feature_names_in_", None)
        if has_names(table):
            self.feature_names_in_ = np.array([attribute.name for attribute in schema.attributes], dtype=object)
        return self

    @property
    def _fitted(self) -> Front:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)  # for its error; the call is too slow to make for every prediction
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
        if isinstance(X, Dataset):
            return X
        table = as_table(X)
        if has_names(table) and hasattr(self, "feature_names_in_"):
            return table
        if table.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {table.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input"
            )
        if not has_names(table):
            return table
        return (table if isinstance(table, pd.DataFrame) else table.to_pandas()).set_axis(range(table.shape[1]), axis=1)

    def predict(self, X: Any) -> Array:
        return self._fitted.predict(self._checked(X))

    def predict_proba(self, X: Any) -> Array:
        return self._fitted.predict_proba(self._checked(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy on the rows that have a class."""
        model = self.model_
        predicted = np.array(model.schema.seen)[model.decide(model.distribution(self._checked(X)))]
        target, codes, _ = from_labels(y)
        weights = np.ones(len(codes)) if sample_weight is None else np.asarray(sample_weight, dtype=np.float64)
        for name, column in (("y", codes), ("sample_weight", weights)):
            if column.shape != predicted.shape:
                raise InputError(f"{name} has the shape {column.shape}, and X has {len(predicted)} rows")
        weights = checked_weights(Dataset("table", (target,), (codes,), weights)).weights * (codes != MISSING)
        if not weights.any():
            raise InputError("no row has both a class and a weight above zero; to label rows, use predict")
        if unlabelled := np.count_nonzero(codes == MISSING):
            warn(f"the table: rows with no class are not scored: {unlabelled}")
        actual = np.array([*label_codes(target.values, model.schema.target), MISSING])[codes]
        if len(unknown := codes[(actual == MISSING) & (codes != MISSING)]):
            label = target.values[unknown[0]]
            warn(f"the table: rows of classes that training lacked, such as {label!r}, count as wrong: {len(unknown)}")
        return float(np.average(predicted == actual, weights=weights))

    def explain(self, X: Any) -> list[str]:
        """For each row, one line that says which rule or points decided."""
        return self._fitted.explain(self._checked(X))

    def save(self, path: PathLike) -> None:
        """Write the whole front, and which model is chosen, as JSON."""
        self._fitted.save(path)

    def __sklearn_clone__(self) -> Self:
        twin = super().__sklearn_clone__()
        _notes_of_siblings[twin] = _notes_of_clones.setdefault(self, _notes_of_siblings.get(self, set()))
        return twin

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
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    @property
    def _repr_html_(self) -> Callable[[], str]:
        """A property, as in scikit-learn, so that it is absent under `set_config(display="text")`."""
        diagram = super()._repr_html_
        return self._front._repr_html_ if self.__sklearn_is_fitted__() else diagram

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        bundle = super()._repr_mimebundle_(**options)
        return bundle | {"text/html": self._repr_html_()} if "text/html" in bundle else bundle
