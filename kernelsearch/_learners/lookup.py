"""The learners that can be searched. To add one, write its class and list it here."""

from kernelsearch._learners.classifiers import SquaredSvc, Svc
from kernelsearch._learners.kernel import KernelLearner
from kernelsearch._learners.regressors import Ridge, Svr

LEARNERS: dict[str, type[KernelLearner]] = {
    "svc": Svc,
    "svc_l2": SquaredSvc,
    "svr": Svr,
    "ridge": Ridge,
}
# A config without a learner means this one.
IMPLIED_LEARNER = "svc"
