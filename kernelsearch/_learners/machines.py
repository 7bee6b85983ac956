"""The predictors of the kernel learners."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from kernelsearch._data.target import Outputs
from kernelsearch._errors import KernelSearchError
from kernelsearch._kernels.family import Kernel, KernelFamily
from kernelsearch._kernels.program import Program, Step
from kernelsearch._parts import Part
from kernelsearch._svm.machine import Machine
from kernelsearch._svm.voting import Voting

# The score of a class that the training rows lacked: well on the wrong side of the margin.
ABSENT_SCORE = -2.0


@dataclass(frozen=True, eq=False)
class VotingMachine(Part):
    """One-versus-one classifiers of ``classes``, which are some of all ``n_classes``.

    It predicts the vote. A class's score is its decision against its closest rival.
    """

    kind = "voting_machine"

    machine: Machine
    classes: NDArray[np.intp]
    n_classes: int

    def outputs(self, X: Any) -> Outputs:
        return vote(self.machine.decision_blocks(X), self.classes, self.n_classes)

    def state(self) -> dict[str, Any]:
        return _state_of(self.machine) | {"classes": self.classes, "n_classes": self.n_classes}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(
            _machine_from(state, len(state["classes"])), state["classes"], state["n_classes"]
        )


@dataclass(frozen=True, eq=False)
class ValueMachine(Part):
    """Predicts ``center + spread * decision``, from a machine with one output."""

    kind = "value_machine"

    machine: Machine
    center: float
    spread: float

    def outputs(self, X: Any) -> Outputs:
        return Outputs(self.center + self.spread * self.machine.decisions(X)[:, 0])

    def state(self) -> dict[str, Any]:
        return _state_of(self.machine) | {"center": self.center, "spread": self.spread}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(_machine_from(state, 2), float(state["center"]), float(state["spread"]))


@dataclass(frozen=True, eq=False)
class Constant(Part):
    """Answers with the one class that its training rows had."""

    kind = "constant"
    stored = ("label", "n_classes")

    label: int
    n_classes: int

    def outputs(self, X: Any) -> Outputs:
        on_margin = np.ones((X.shape[0], 1))
        scores = _among_all(on_margin, np.array([self.label]), self.n_classes)
        return Outputs(np.full(X.shape[0], self.label), scores)


PREDICTORS = (VotingMachine, ValueMachine, Constant)


def vote(
    blocks: Iterable[NDArray[np.float64]], classes: NDArray[np.intp], n_classes: int
) -> Outputs:
    """Return the outputs that blocks of the pairwise decisions among ``classes`` amount to."""
    voting, parts = Voting(len(classes)), []
    for decisions in blocks:
        if n_classes == 2:
            winners, scores = voting.winners(decisions), -decisions[:, 0]
        else:
            winners, leads = voting.winners_and_leads(decisions)
            scores = _among_all(leads, classes, n_classes)
        parts.append(Outputs(classes[winners], scores))
    if not parts:
        return Outputs(classes[:0], _among_all(np.empty((0, len(classes))), classes, n_classes))
    return parts[0] if len(parts) == 1 else Outputs.join(parts)


def program_of(kernel: Kernel) -> Program:
    """Return the kernel's formula as data, or say why it cannot be stored."""
    name = kernel.family.name
    if callable(kernel.family.base):
        raise KernelSearchError(
            f"The kernel {name!r} calls a function of yours, which cannot be stored without its "
            "code. Pickle the search instead."
        )
    if kernel.family.base == "precomputed":
        raise KernelSearchError(
            "A precomputed kernel has no formula to store, and so no model file. "
            "Pickle the search instead."
        )
    if kernel.program is None:
        raise KernelSearchError(
            f"The formula of {name!r} cannot be stored without its code. Write it "
            "with NumPy's arithmetic, exp, log, sqrt, tanh, abs, maximum and minimum alone."
        )
    return kernel.program


def _among_all(leads: NDArray[np.float64], classes: NDArray[np.intp], n_classes: int) -> Any:
    scores = leads
    if len(classes) < n_classes:
        scores = np.full((len(leads), n_classes), ABSENT_SCORE)
        scores[:, classes] = leads
    return (scores[:, 1] - scores[:, 0]) / 2 if n_classes == 2 else scores


def _state_of(machine: Machine) -> dict[str, Any]:
    steps = program_of(machine.kernel).steps
    return {
        "family": machine.kernel.family.name,
        "base": machine.kernel.family.base,
        "formula": [[step.operation, list(step.operands), step.value] for step in steps],
        "support_vectors": machine.support_vectors,
        "n_support": machine.n_support,
        "coefficients": machine.coefficients,
        "intercepts": machine.intercepts,
    }


def _machine_from(state: dict[str, Any], n_classes: int) -> Machine:
    """The compiled loops check no bounds, so the arrays have to fit each other."""
    n_vectors, counts = state["support_vectors"].shape[0], state["n_support"]
    shapes = {
        "n_support": (n_classes,),
        "coefficients": (n_vectors, n_classes - 1),
        "intercepts": (n_classes * (n_classes - 1) // 2,),
    }
    for name, shape in shapes.items():
        if state[name].shape != shape:
            raise ValueError(f"{name} has the shape {state[name].shape}, not {shape}")
    if n_classes < 2 or counts.min() < 0 or sum(counts.tolist()) != n_vectors:
        raise ValueError("its support vectors do not add up")
    steps = (Step(name, tuple(map(int, on)), float(x)) for name, on, x in state["formula"])
    family = KernelFamily(state["family"], state["base"], Program(tuple(steps)), ())
    return Machine(
        Kernel(family),
        state["support_vectors"],
        counts.astype(np.intp),
        state["coefficients"].astype(np.float64),
        state["intercepts"].astype(np.float64),
    )
