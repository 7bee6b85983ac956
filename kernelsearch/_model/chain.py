"""Fitted transforms in front of a predictor."""

from dataclasses import dataclass
from typing import Any

from kernelsearch._data.target import Outputs
from kernelsearch._learners.contract import Predictor
from kernelsearch._parts import Part
from kernelsearch._transforms.contract import Step, apply_steps


@dataclass(frozen=True, eq=False)
class Chain(Part):
    """A predictor of coded rows."""

    kind = "chain"
    stored = ("steps", "predictor")

    steps: tuple[Step, ...]
    predictor: Predictor

    def outputs(self, X: Any) -> Outputs:
        return self.predictor.outputs(apply_steps(self.steps, X))
