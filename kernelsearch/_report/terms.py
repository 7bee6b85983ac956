"""What the words on the page mean, for a reader who is new to them."""

import re
from collections.abc import Iterable

from kernelsearch._evaluation.smoothness import LOW_BEND
from kernelsearch._learners.config import SMALL_RELATIVE_GAMMA, Config
from kernelsearch._scorers.contract import Scorer
from kernelsearch._transforms.scaling import SCALINGS

METRICS = {
    "accuracy": "Accuracy is the share of rows that get the right class.",
    "balanced_accuracy": "Balanced accuracy is the share of a class that is found, averaged over "
    "the classes.",
    "f1": "F1 joins the share of the positive class that is found with the share of its "
    "predictions that are right. 1 is perfect.",
    "f1_macro": "F1 joins the share of a class that is found with the share of its predictions "
    "that are right; this is its mean over the classes. 1 is perfect.",
    "mcc": "MCC is the correlation of predicted and true classes: 0 for guessing, 1 for perfect.",
    "roc_auc": "ROC AUC is the chance that a row of a class is ranked above a row outside it: 0.5 "
    "for guessing, 1 for perfect.",
    "average_precision": "Average precision is the share of the top-ranked rows that are of the "
    "positive class, averaged over where one stops. 1 is perfect.",
    "log_loss": "Log loss punishes a low probability for the true class. Lower is better.",
    "r2": "R² (r2) is the share of the target's variance that is explained: 0 for always "
    "answering with the mean, 1 for perfect.",
    "rmse": "RMSE is the root of the mean squared error, in the target's units. Lower is better.",
    "mae": "MAE is the mean absolute error, in the target's units. Lower is better.",
}

# Each term has the pattern that shows it in use, and its meaning.
_TERMS = {
    "Cross-validation": (
        "",
        "splits the rows into folds, and predicts each with a model fitted on others: out of fold.",
    ),
    "A trial": (
        "",
        "is one choice of settings. Its tuned score, from cross-validation, flatters the winner "
        "of many trials; the expected score corrects for that.",
    ),
    "A kernel": (
        "kernel|family",
        "is a formula for how alike two rows are. The trials of one formula are a family.",
    ),
    "rbpf": (r"\brbpf\b", "is one such kernel, the radial basis polynomial function."),
    "A baseline": ("baseline|untuned", "is a standard model of another kind, left untuned."),
    "Clearly": ("clearly", "means that the interval of a difference leaves out zero."),
    "γ (gamma)": (
        "γ",
        "sets how quickly likeness fades with distance. It is small when γ times the typical "
        f"distance between rows, the relative γ, is at most {SMALL_RELATIVE_GAMMA}.",
    ),
    "Bend": (
        "bend",
        "is how far the fitted function strays from a straight line between two rows: 0 for a "
        f"linear model, and smooth up to {LOW_BEND}.",
    ),
    "Recall": ("recall", "is the share of a class's rows that the model finds."),
    "Precision": ("its precision", "is the share of the predictions of a class that are right."),
    "A cell": (r"\bcells\b", "is a region of similar rows, which gets a model of its own."),
    "A point": (r"\.\d%", "is a percentage point."),
}
_SETTINGS = {
    "svc_l2": "is a support vector classifier whose errors cost their square.",
    "svr": "is support vector regression, which ignores errors up to epsilon standard deviations.",
    "ridge": "is kernel ridge regression, which minimises squared errors.",
    "gamma": "sets how quickly likeness fades with distance.",
    "degree": "is the power in the kernel's formula.",
    "C": "is the price of an error in training: a larger one fits the rows more closely.",
    **{name: f"means that numbers are {one.described}." for name, one in SCALINGS.items()},
    "plain": "means that every feature counts alike.",
    "weighted": "means that a weight is learnt for each feature.",
    "whitened": "means that features are decorrelated.",
}
DIAGNOSTICS = {
    "Fold SD": "is the standard deviation of the folds' scores.",
    "Extra crossings": "counts the needless changes of sign on the way between two rows.",
    "Locality": "above 1 means a kernel that is narrower than the typical distance.",
    "Support vectors": "are the share of the training rows that the model keeps.",
    "Train gap": "is how much better the training rows score than held-out ones.",
}


def terms_in(sentences: Iterable[str]) -> dict[str, str]:
    """Return the meaning of each term that ``sentences`` use, and of those that every page does."""
    text = " ".join(sentences)
    return {
        term: meaning
        for term, (pattern, meaning) in _TERMS.items()
        if re.search(pattern, text, re.IGNORECASE)
    }


def settings_in(configs: Iterable[Config]) -> dict[str, str]:
    """Return the meaning of each word with which ``configs`` are written."""
    words = set(re.findall(r"\w+", " ".join(map(str, configs))))
    return {word: meaning for word, meaning in _SETTINGS.items() if word in words}


def meaning_of(scorer: Scorer) -> str:
    return METRICS.get(scorer.name, f"{'Higher' if scorer.sign > 0 else 'Lower'} is better.")
