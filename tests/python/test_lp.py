import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import Bounds, LinearConstraint, milp

import oracle
from lindep import combiners
from lindep.lp import assemble

RNG = np.random.default_rng(0)
P, y = RNG.dirichlet(np.ones(3), (12, 4)), np.arange(12) % 3
P[:, 3] = P[:, 0]


def test_the_matrix_is_equation_17():
    expected = np.block(
        [
            [oracle.margin_matrix(P - 1 / 3, y), -np.ones((24, 1)), np.eye(24)],
            [np.kron(np.eye(3), np.ones(4)), np.zeros((3, 25))],
        ]
    )
    lp = assemble(P, y, 0.5)
    assert_allclose(lp.matrix.toarray(), expected, atol=1e-15)
    assert_allclose(lp.cost, [0] * 12 + [-1] + [1 / 6] * 24)
    assert_array_equal(lp.col_lower, [0] * 12 + [-np.inf] + [0] * 24)
    assert_array_equal(lp.col_upper, [2] * 12 + [np.inf] * 25)
    assert_array_equal(lp.row_lower, [0] * 24 + [4] * 3)
    assert_array_equal(lp.row_upper, [np.inf] * 24 + [4] * 3)


def test_another_solver_finds_the_weighted_optimum():
    costs = np.arange(12.0)
    lp = assemble(P, np.array(list("abc"))[y], 0.3, max_deviation=0.4, sample_weight=costs)
    rows = LinearConstraint(lp.matrix, lp.row_lower, lp.row_upper)
    found = milp(lp.cost, constraints=rows, bounds=Bounds(lp.col_lower, lp.col_upper))
    assert found.fun == pytest.approx(oracle.optimum(P - 1 / 3, y, 0.3, 0.4, costs))


@pytest.mark.parametrize("costs", [None, np.arange(12.0)])
def test_it_is_the_combiners_lp_when_a_row_has_no_score(costs):
    gappy = np.where(np.arange(12)[:, None, None] == 5, np.nan, P)
    lp = assemble(gappy, y, 0.5, sample_weight=costs)
    rows = LinearConstraint(lp.matrix, lp.row_lower, lp.row_upper)
    found = milp(lp.cost, constraints=rows, bounds=Bounds(lp.col_lower, lp.col_upper))
    assert found.fun == pytest.approx(combiners.LCDM().fit(gappy, y, costs).report_.objective)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((P, y, 0), "nu"),
        ((P, y, "auto"), "nu must be a number"),
        ((P, y, 0.5, -1), "max_deviation"),
        ((P, y % 2, 0.5), "classes"),
    ],
)
def test_bad_input(arguments, message):
    with pytest.raises(ValueError, match=message):
        assemble(*arguments)
