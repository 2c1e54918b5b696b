"""The classifiers behind ``estimators="auto"``."""

from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from lindep._estimators.lfdm import LFDMClassifier
from lindep._estimators.member import Member
from lindep._estimators.pool.embedding import JointEmbedding
from lindep._estimators.pool.kernel_ridge import KernelRidgeClassifier
from lindep._input.views import Layout


def _logistic(penalty: float) -> LogisticRegression:
    model = LogisticRegression(tol=1e-3, max_iter=1000)
    # scikit-learn 1.10 deprecates C for its inverse, alpha.
    strength = {"alpha": penalty} if hasattr(model, "alpha") else {"C": 1 / penalty}
    return model.set_params(**strength)


def default_pool(layout: Layout) -> list[Member]:
    """Kernel ridge on each view, and classifiers of different kinds that see all the views."""
    views = list(layout.used_views.values())
    joint = {
        "kernel ridge": KernelRidgeClassifier(views=views),
        "logistic regression": make_pipeline(
            JointEmbedding(views=views), _logistic(penalty=len(views) / 50)
        ),
        "LFDM": LFDMClassifier(solver="interior-point", tol=1e-3, n_threads=1),
    }
    return [
        *(Member(f"{v}: kernel ridge", v, KernelRidgeClassifier(focus=True)) for v in layout.views),
        *(Member(f"all views: {name}", None, estimator) for name, estimator in joint.items()),
    ]
