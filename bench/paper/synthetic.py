"""Table 1: forty simulated classifiers for two classes.

The paper does not give its distributions. In ours, classifier m scores ±MEANS[m] + SPREADS[m] e,
where the noise e has mean 0 and variance 1. The four designs differ only in whether e is normal,
and in whether a Gaussian copula ties the classifiers of a family together.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import stats
from tqdm import trange

from bench.paper.context import Context
from bench.paper.methods import COARSE_NUS, classifier_rules, kde_posteriors
from bench.paper.printed import TABLE_1
from bench.paper.protocol import Trial, choose
from bench.paper.tables import Table, spread

MEANS = np.linspace(0.05, 0.5, 40)
SPREADS = np.resize([0.6, 0.8, 1.0, 1.4, 2.0], 40)
FAMILIES = np.resize([0, 0, 0, 0, 1, 1, 2, 3], 40)  # of 20, 10, 5 and 5 classifiers
WITHIN_FAMILY = 0.5  # the correlation
SHAPES = (
    stats.t(3),
    stats.lognorm(0.75),
    stats.laplace(),
    stats.gumbel_l(),
)  # ten classifiers each
REACH = 100  # scores are clipped here, which only the rarest draws of the heavy tails feel
ON_POSTERIORS = ("LP-B", "LCDM", "Sum of posteriors")


@dataclass(frozen=True)
class Design:
    dependent: bool
    normal: bool

    @property
    def correlation(self) -> NDArray:
        related = FAMILIES[:, None] == FAMILIES
        return np.maximum(np.eye(len(MEANS)), self.dependent * WITHIN_FAMILY * related)

    def draw(self, n_rows: int, rng: np.random.Generator) -> tuple[NDArray, NDArray]:
        """Raw scores of shape (n_rows, 40), and labels that alternate between 0 and 1."""
        y = np.arange(n_rows) % 2
        noise = rng.standard_normal((n_rows, len(MEANS))) @ np.linalg.cholesky(self.correlation).T
        if not self.normal:
            for columns, shape in zip(np.split(noise, len(SHAPES), axis=1), SHAPES, strict=True):
                columns[:] = (shape.ppf(stats.norm.cdf(columns)) - shape.mean()) / shape.std()
        return np.outer(2 * y - 1, MEANS) + SPREADS * noise, y

    def bayes_accuracy(self) -> float | None:
        """The best possible accuracy in percent, where it has a closed form."""
        signal = MEANS / SPREADS
        distance = np.sqrt(signal @ np.linalg.solve(self.correlation, signal))
        return 100 * float(stats.norm.cdf(distance)) if self.normal else None


DESIGNS = {
    "IndNormal": Design(dependent=False, normal=True),
    "DepNormal": Design(dependent=True, normal=True),
    "IndNonNor": Design(dependent=False, normal=False),
    "DepNonNor": Design(dependent=True, normal=False),
}


def as_tensor(raw: NDArray) -> NDArray:
    """Raw scores in the combiners' form, by one linear map, which no linear rule notices."""
    return 0.5 + np.multiply.outer(raw.clip(-REACH, REACH), [-1, 1]) / (2 * REACH)


def draw_trials(design: Design, n_rows: int, rng: np.random.Generator) -> dict[bool, Trial]:
    """One run's scores, keyed by whether they were turned into posteriors."""
    (train, y_train), (test, y_test) = design.draw(n_rows, rng), design.draw(n_rows, rng)
    density = kde_posteriors(bandwidth="diffusion")
    return {
        False: Trial(as_tensor(train), as_tensor(test), y_train, y_test),
        True: Trial(
            density.fit_transform(train, y_train), density.transform(test), y_train, y_test
        ),
    }


def run(context: Context) -> list[Table]:
    n_runs, n_pilots, n_rows = context.size(
        full=(200, 3, 1000), reduced=(20, 1, 1000), quick=(2, 1, 300)
    )
    nu_grid = context.size(full=np.arange(1, 10) / 10, reduced=COARSE_NUS, quick=(0.3, 0.7))
    rules = classifier_rules(nu_grid)
    rules["Sum of posteriors"] = rules["Sum"]  # ours: what the densities give without an LP
    tables = []
    for seed, (title, design) in enumerate(DESIGNS.items()):
        rng = np.random.default_rng(seed)
        pilots = [draw_trials(design, n_rows, rng) for _ in range(n_pilots)]
        nus = {
            name: choose(rule, [pilot[name in ON_POSTERIORS] for pilot in pilots])
            for name, rule in rules.items()
        }
        accuracy: dict[str, list[float]] = {name: [] for name in rules}
        for _ in trange(n_runs, desc=title):
            trials = draw_trials(design, n_rows, rng)
            for name, nu in nus.items():
                trial = trials[name in ON_POSTERIORS]
                model = rules[name][nu].fit(trial.X_fit, trial.y_fit)
                accuracy[name].append(100 * model.score(trial.X_held, trial.y_held))
        rows = {
            name: {"Ours": spread(runs), "nu": nus[name], "Printed": TABLE_1[title].get(name)}
            for name, runs in accuracy.items()
        }
        if design.normal:
            rows["Bayes limit"] = {"Ours": design.bayes_accuracy()}
        tables.append(Table(f"Table 1, {title}: {n_runs} runs of our own design", rows))
    return tables
