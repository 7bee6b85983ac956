"""The base of whatever a model file can hold."""

from typing import Any, ClassVar, Self


class Part:
    """A fitted step or predictor that states itself as arrays, plain values and other parts.

    ``kind`` and the names in ``stored`` are written to model files, so they never change.
    """

    kind: ClassVar[str]
    stored: ClassVar[tuple[str, ...]]

    def state(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.stored}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(**{name: state[name] for name in cls.stored})
