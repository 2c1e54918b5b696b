from sklearn.utils.estimator_checks import parametrize_with_checks

from lindep import KDEPosteriors, LCDMClassifier, LFDMClassifier

REASON = (
    "A weight of 2 is not a repeated row: a copy would survive leaving its twin out, "
    "fall in another fold, and count in the bandwidth's sample size."
)
EXCUSED = {
    f"check_sample_weight_equivalence_on_{kind}_data": REASON for kind in ("dense", "sparse")
}


@parametrize_with_checks(
    [LFDMClassifier(), LCDMClassifier(), KDEPosteriors(leave_one_out=False)],
    expected_failed_checks=lambda _: EXCUSED,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)
