"""What the user, or a model, says about how to read a table."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from pyweka_moea.data.dataset import Attribute
from pyweka_moea.data.matching import name_key
from pyweka_moea.data.values import label_text
from pyweka_moea.errors import InputError


@dataclass(frozen=True)
class Reading:
    """The arguments of `load`, and what a model knows of a file that declares no types."""

    class_name: str | None = None
    nominal: Sequence[str] = ()
    numeric: Sequence[str] = ()
    missing: Sequence[str] = ()
    encoding: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    header: int | None = None
    order: Mapping[str, Sequence[str]] = field(default_factory=dict)
    known: Sequence[Attribute] = ()
    needed: Collection[str] | None = None  # if given, other columns earn no note and no refusal

    def __post_init__(self) -> None:
        for option in ("nominal", "numeric", "missing"):
            texts = getattr(self, option)
            texts = [texts] if isinstance(texts, str | int | float) else () if texts is None else texts
            object.__setattr__(self, option, list(map(label_text, texts)))
        object.__setattr__(self, "missing", [text.strip() for text in self.missing if text.strip()])
        if not isinstance(self.order or {}, Mapping) or any(isinstance(o, str) for o in (self.order or {}).values()):
            raise InputError("order must give a list of labels for each column, such as {'size': ['S', 'M', 'L']}")
        order = {name: list(map(label_text, labels)) for name, labels in (self.order or {}).items()}
        object.__setattr__(self, "order", order)
        for name in {*self.nominal, *self.order} & set(self.numeric):
            raise InputError(f"{name!r} cannot be both nominal and numeric")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"the decimal mark must be '.' or ',', not {self.decimal!r}")
        if self.header is not None and (type(self.header) is not int or self.header < 0):
            raise InputError(f"the header must be a line's number, or 0 for none, not {self.header!r}")
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise InputError(f"there is no text encoding {self.encoding!r}; try utf-8 or cp1252") from None

    @cached_property
    def _by_name(self) -> tuple[dict[str, Attribute], dict[str, Attribute]]:
        exact = {attribute.name: attribute for attribute in self.known}
        exact |= {name: Attribute(name, "nominal") for name in self.nominal}
        exact |= {name: Attribute(name, "nominal", tuple(labels)) for name, labels in self.order.items()}
        exact |= {name: Attribute(name, "numeric") for name in self.numeric}
        return exact, {name_key(name): attribute for name, attribute in exact.items()}

    def attribute_named(self, name: str) -> Attribute | None:
        exact, loose = self._by_name
        return exact.get(name) or loose.get(name_key(name))

    def matters(self, known: Attribute | None) -> bool:
        return self.needed is None or (known is not None and known.name in self.needed)
