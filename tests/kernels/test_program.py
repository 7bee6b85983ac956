import numpy as np
import pytest
from numpy.testing import assert_allclose

from kernelsearch._kernels.program import Program, Step, trace

VALUES = np.linspace(0.1, 3, 20)


@pytest.mark.parametrize(
    "formula",
    [
        lambda x: x,
        lambda x: -x + np.square(x) / 2,
        lambda x: 2**x - x**-0.5,
        lambda x: np.tanh(np.log(np.sqrt(abs(1 - x) + 1))),
        lambda x: np.maximum(0, 1 - x) * np.minimum(x, np.float32(0.5)),
        lambda x: (np.exp(x), x + 1)[0],
    ],
)
def test_traced_program_computes_the_formula(formula):
    assert_allclose(trace(formula)(VALUES), formula(VALUES))


@pytest.mark.parametrize("exponent", [*range(1, 17), 3.0, np.int64(5)])
def test_whole_powers_become_products(exponent):
    program = trace(lambda x: x**exponent)
    assert {step.operation for step in program.steps} <= {"input", "multiply"}
    assert_allclose(program(VALUES), VALUES**exponent)


@pytest.mark.parametrize(
    "formula",
    [
        np.cos,
        np.sinc,
        lambda x: np.where(x < 1, x, 0),
        lambda x: x if x > 1 else -x,
        lambda x: x if x else 1 - x,
        lambda x: x * np.ones(3),
        lambda x: x / x.max(),
        lambda x: 1.0,
    ],
)
def test_anything_else_is_not_traced(formula):
    assert trace(formula) is None


@pytest.mark.parametrize(
    "steps",
    [
        (),
        (Step("constant"),),
        (Step("input"), Step("input")),
        (Step("input"), Step("load", (0,))),
        (Step("input"), Step("add", (0,))),
        (Step("input"), Step("exp", (1,))),
        (Step("input"), Step("exp", (-1,))),
    ],
)
def test_invalid_steps_are_refused(steps):
    with pytest.raises(ValueError, match="kernel formula"):
        Program(steps)
