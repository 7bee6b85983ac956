"""The data sets that ship with the package."""

from dataclasses import dataclass
from importlib.resources import files
from typing import TYPE_CHECKING

from kernelsearch._errors import KernelSearchError, unknown_name

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class NamedSet:
    """What a shipped data set holds, and who made it. A regression has no ``classes``."""

    title: str
    rows: int
    features: int
    classes: int | None
    credit: str


_SLATE = "David J. Slate; doi:10.24432/C5ZP40"
NAMED_SETS = {
    "abe": NamedSet("Letters A, B and E", 2323, 16, 3, _SLATE),
    "cmc": NamedSet(
        "Contraceptive method choice", 1473, 9, 3, "Tjen-Sien Lim; doi:10.24432/C59W2D"
    ),
    "concrete": NamedSet(
        "Concrete compressive strength", 1030, 8, None, "I-Cheng Yeh; doi:10.24432/C5PK67"
    ),
    "dna": NamedSet(
        "Splice junctions",
        3186,
        180,
        3,
        "G. Towell, M. Noordewier, J. Shavlik, coded by Ross King; doi:10.24432/C5M888",
    ),
    "heart": NamedSet("Heart disease", 270, 13, 2, "StatLog; doi:10.24432/C57303"),
    "letter": NamedSet("Letter recognition", 20000, 16, 26, _SLATE),
    "pendigits": NamedSet(
        "Pen-written digits", 10992, 16, 10, "E. Alpaydin, F. Alimoglu; doi:10.24432/C5MG6K"
    ),
    "satimage": NamedSet(
        "Landsat land cover", 6435, 36, 6, "Ashwin Srinivasan; doi:10.24432/C55887"
    ),
    "segment": NamedSet(
        "Image segmentation",
        2310,
        19,
        7,
        "Vision Group, University of Massachusetts; doi:10.24432/C5P01G",
    ),
    "waveform": NamedSet(
        "Waveforms (generated, not UCI's sample)",
        5000,
        21,
        3,
        "Breiman, Friedman, Olshen, Stone (1984)",
    ),
    "zoo": NamedSet("Zoo animals", 101, 16, 7, "Richard Forsyth; doi:10.24432/C5R59V"),
}


def load_dataset(name: str) -> "tuple[pd.DataFrame, pd.Series]":
    """Return one of the data sets that ship with the package.

    Parameters
    ----------
    name : str
        One of ``abe``, ``cmc``, ``concrete``, ``dna``, ``heart``, ``letter``, ``pendigits``,
        ``satimage``, ``segment``, ``waveform`` and ``zoo``, in any letter case.

    Returns
    -------
    X : DataFrame of shape (n_samples, n_features)
        Numeric, unscaled and without gaps, in the source's row order.
    y : Series of shape (n_samples,)
        The class labels, or for ``concrete`` the strength in MPa.

    Examples
    --------
    >>> X, y = load_dataset("cmc")
    >>> X.shape
    (1473, 9)
    """
    import pandas as pd  # Listing the sets should not wait for pandas.

    key = str(name).lower()
    if key == "diabetes":
        raise KernelSearchError(
            "The Pima diabetes data is not shipped: UCI withdrew it, and its owner is reported "
            "to have asked that it not be passed on. If you have a copy that you may use, pass "
            "its path, as in --dataset diabetes.csv."
        )
    if key not in NAMED_SETS:
        raise unknown_name("data set", name, NAMED_SETS)
    with (files("kernelsearch._data") / "sets" / f"{key}.csv.gz").open("rb") as file:
        table = pd.read_csv(file, compression="gzip")
    return table.iloc[:, :-1], table.iloc[:, -1]
