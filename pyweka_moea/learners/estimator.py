"""The scikit-learn faces that every learner shares: a base, and one for each kind of `y`."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import field, fields, is_dataclass, make_dataclass, replace
from typing import Any, ClassVar, Self
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_array, check_is_fitted

from pyweka_moea import progress
from pyweka_moea.data.dataset import MISSING, Array, Dataset, checked_weights
from pyweka_moea.data.matching import label_codes, without_missing
from pyweka_moea.errors import InputError, warn
from pyweka_moea.families.registry import FAMILIES
from pyweka_moea.files import PathLike
from pyweka_moea.formats.frames import as_table, from_labels, has_names
from pyweka_moea.formats.given import labelled, unpacked, whole_table
from pyweka_moea.learners.parameters.declaration import parameters_of
from pyweka_moea.learners.parameters.describing import docstring_section
from pyweka_moea.learners.registry import checked, learn_and_note
from pyweka_moea.models.front import Front
from pyweka_moea.models.model import Model
from pyweka_moea.models.storage import loads

# Cross-validation fits a clone in each fold, and Python forgets its warnings in between. So an estimator's clones
# share the notes that one of them has given.
_notes_of_clones: WeakKeyDictionary[Any, set[str]] = WeakKeyDictionary()
_notes_of_siblings: WeakKeyDictionary[Any, set[str]] = WeakKeyDictionary()


class FrontEstimator(BaseEstimator):
    """A learner's estimator inherits a face and a settings dataclass, whose fields are its parameters."""

    _NOT_PARAMETERS: ClassVar[tuple[str, ...]] = ()  # settings that have no meaning for this face
    verbose: bool

    def __init_subclass__(cls, **options: Any) -> None:
        """scikit-learn reads the parameters from `__init__`, and `help` from the docstring."""
        super().__init_subclass__(**options)
        for settings in cls.__bases__:
            if is_dataclass(settings) and not issubclass(settings, FrontEstimator):
                own = [f for f in fields(settings) if f.name not in cls._NOT_PARAMETERS]
                arguments = [(f.name, f.type, field(default=f.default)) for f in own]
                cls.__init__ = make_dataclass(cls.__name__, arguments, kw_only=True).__init__  # type: ignore[method-assign,misc]
                described = [p for p in parameters_of(settings, switches=True) if p.name not in cls._NOT_PARAMETERS]
                cls.__doc__ = f"{inspect.cleandoc(cls.__doc__ or '')}\n\n{docstring_section(described)}"

    def _table(self, X: Any, y: Any) -> Any:
        if y is None:
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        table = as_table(X)
        if isinstance(table, np.ndarray):
            check_array(table, dtype=None, ensure_all_finite=False, input_name="X")
        return table

    def _learnt(self, data: Dataset, **settings: Any) -> Front:
        """The data must not have been widened: cuts between a float32's exact values hold however it is read later."""
        family = FAMILIES.get(getattr(self, "family", ""))
        if family and is_classifier(self) != family.GIVES_LABELS:
            face = "classifier" if family.GIVES_LABELS else "regressor"
            raise InputError(f"the family {family.NAME} is for {family.SUMMARY}, so it needs a {face}")
        with progress.shown(bool(self.verbose)):
            return learn_and_note(data, replace(checked(self), **settings), _notes_of_siblings.get(self))

    def _install(self, front: Front, table: Any) -> Self:
        """Become fitted, with the front that was learnt from this table."""
        self._front = front
        self.n_features_in_ = table.shape[1]
        self.__dict__.pop("feature_names_in_", None)
        if has_names(table):
            names = [attribute.name for attribute in front.model_.schema.attributes]
            self.feature_names_in_ = np.array(names if len(names) == table.shape[1] else table.columns, dtype=object)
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

    @property
    def evaluations_(self) -> int | None:
        """How many rule sets the search evaluated, if it counts them."""
        return self._fitted.evaluations

    @property
    def held_out_(self) -> dict[str, float]:
        """The figures to expect of `model_` on new rows, most with `_low` and `_high`. Empty with no validation."""
        return self._fitted.held_out_

    def choose(
        self,
        pick: int | str = "best",
        *,
        max_rules: int | None = None,
        max_conditions: int | None = None,
        max_cost: float | None = None,
    ) -> Self:
        """Use another model of the front, by position or by a named pick, with no new search."""
        self._fitted.choose(pick, max_rules=max_rules, max_conditions=max_conditions, max_cost=max_cost)
        return self

    def _checked(self, X: Any) -> Any:
        """Named columns are matched by name, in any order. Unnamed ones must be those of training."""
        if (whole := whole_table(X)) is not None:
            return whole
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

    def reasons(self, X: Any, n: int = 4, wording: Mapping[str, str] | None = None) -> pd.DataFrame:
        """For each row, the `n` attributes on which it lost most against their best bins: `reason_1` and so on."""
        return self._fitted.reasons(self._checked(X), n, wording)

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


class FrontClassifier(ClassifierMixin, FrontEstimator):
    _NOT_PARAMETERS = ("power", "exposure", "time", "event", "horizons", "competing", "entry", "origin")

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Search for the front. Rows with no class are left out, and `weighting` says what the weights mean."""
        X, y, sample_weight = unpacked(X, y, sample_weight)
        table = self._table(X, y)
        data, labels = labelled(table, y, sample_weight, "labels", widen=False)
        return self._install_classes(self._learnt(data), table, labels)

    def _install_classes(self, front: Front, table: Any, labels: list[Any] | None) -> Self:
        schema = front.model_.schema
        if labels and not isinstance(labels[0], str):
            front = front.with_schema(replace(schema, labels=tuple(labels[code] for code in schema.seen)))
        self.classes_ = front.classes_
        return self._install(front, table)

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

        `recall` and `precision` are those wanted on new rows, or with no validation on the training rows.
        `cost` is that of a miss, in false alarms.
        """
        aims = {"probability": probability, "recall": recall, "precision": precision, "cost": cost}
        self._fitted.choose_threshold(**aims, positive=positive)
        return self

    def predict_proba(self, X: Any) -> Array:
        return self._fitted.predict_proba(self._checked(X))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The accuracy on the rows that have a class."""
        X, y, sample_weight = unpacked(X, y, sample_weight)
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


class FrontRegressor(RegressorMixin, FrontEstimator):
    _NOT_PARAMETERS = (
        "objective",
        "positive",
        "class_weight",
        "time",
        "event",
        "horizons",
        "competing",
        "entry",
        "origin",
    )

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Search for the front. `y` is a number or a count, and rows that have none are left out."""
        X, y, sample_weight = unpacked(X, y, sample_weight)
        table = self._table(X, y)
        return self._install(self._learnt(labelled(table, y, sample_weight, "numbers", widen=False).data), table)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """R2, on the rows that have a number."""
        X, y, sample_weight = unpacked(X, y, sample_weight)
        predicted = self.predict(X)
        data = checked_weights(labelled(predicted[:, None], y, sample_weight, "numbers").data)
        actual = without_missing(self.model_.schema.target, data.columns[-1])
        known = ~np.isnan(actual + predicted)
        if not data.weights[known].any():
            raise InputError("no row has both a number and a weight above zero; to give rows one, use predict")
        if not known.all():
            warn(f"the table: rows with no outcome are not scored: {np.count_nonzero(~known)}")
        return float(r2_score(actual[known], predicted[known], sample_weight=data.weights[known]))

    def predict_range(self, X: Any) -> Array:
        """For each row, the two ends of a range that holds the number for 80 % of new rows."""
        return self.model_.predict_range(self._checked(X))
