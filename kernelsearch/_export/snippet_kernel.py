"""A kernel as the body of a Python function of two tables, ``X`` and ``Z``."""

from collections import Counter

from kernelsearch._kernels.family import Kernel
from kernelsearch._kernels.program import Program

# The source of each base, for dense rows and for sparse ones.
_BASES = {
    "dot": ("X @ Z.T", "(X @ Z.T).toarray()"),
    "sqeuclidean": ('cdist(X, Z, "sqeuclidean")', "euclidean_distances(X, Z, squared=True)"),
    "euclidean": ('cdist(X, Z, "euclidean")', "euclidean_distances(X, Z)"),
    "manhattan": ('cdist(X, Z, "cityblock")', "manhattan_distances(X, Z)"),
    "tanimoto": ("tanimoto(X, Z)", "tanimoto(X, Z)"),
    "chi2": ("-additive_chi2_kernel(X, Z)", "-additive_chi2_kernel(X.toarray(), Z.toarray())"),
    # The stored rows of such a matrix end with their own numbers.
    "precomputed": ("X[:, Z[:, -1].astype(int)]", ""),
}
_VARIABLES = {"dot": "dot", "tanimoto": "similarity", "precomputed": "similarity"}
_OPERATORS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/"}


def kernel_body(kernel: Kernel, reference: str, *, is_sparse: bool) -> list[str]:
    """What cannot be written out is taken from the user's own module, at ``reference``."""
    family, own = kernel.family, f"pkgutil.resolve_name({reference!a})"
    parameters = {name: getattr(kernel, name) for name in family.parameters}
    if callable(family.base):
        variable, base = "base", f"{own}.base(X, Z)"
    else:
        variable, base = _VARIABLES.get(family.base, "distance"), _BASES[family.base][is_sparse]
    described = [ascii(family.name), *(f"{name}={value}" for name, value in parameters.items())]
    lines = [f"# {', '.join(described)}", f"{variable} = {base}"]
    if kernel.program is None:
        return [*lines, f"return {own}.formula({variable}, **{parameters})"]
    return [*lines, *_statements(kernel.program, variable)]


def _statements(program: Program, variable: str) -> list[str]:
    """Return one expression, after a statement for each result that is used more than once."""
    uses = Counter(operand for step in program.steps for operand in step.operands)
    lines, plain, bracketed = [], [variable], [variable]
    for index, (operation, operands, value) in enumerate(program.steps[1:], start=1):
        if operation == "constant":
            text = repr(value).replace("inf", "np.inf")
        elif operation in _OPERATORS:
            text = f" {_OPERATORS[operation]} ".join(bracketed[operand] for operand in operands)
        else:
            text = f"np.{operation}({', '.join(plain[operand] for operand in operands)})"
        if uses[index] > 1:
            lines.append(f"term_{index} = {text}")
            text, operation = f"term_{index}", "name"
        plain.append(text)
        bracketed.append(f"({text})" if operation in _OPERATORS else text)
    return [*lines, f"return {plain[-1]}"]
