"""What each subcommand does, given its parsed arguments."""

import io
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer_names

from lindep import combiners, plot
from lindep._cli.fitted import read_new
from lindep._cli.held_out import accuracy_line, suspects
from lindep._cli.inputs import Training, read_training
from lindep._cli.paths import companions, file_of
from lindep._cli.summary import describe, features, sources
from lindep._cli.writers import check_suffix, write_bytes, write_table
from lindep._compare import trials
from lindep._estimators.lcdm import LCDMClassifier
from lindep._estimators.lfdm import LFDMClassifier
from lindep._input.features import Features
from lindep._input.text import listing
from lindep._platform import is_stream
from lindep._runtime.progress import on_terminal, stage
from lindep._storage import load, save

METHODS = {"lcdm": "LCDM", "lfdm": "LFDM", "blend": "Blend"}  # as a comparison names them
_SHORT_LIST = 50  # So many features are shown whole.


def fit(options: Namespace) -> None:
    _check_outputs(options, options.suspects, other=options.output)
    if is_stream(options.output):
        raise ValueError(f"Cannot write {options.output}: a model needs a file of its own.")
    samples = read_training(options)
    model = _model(options, samples).set_params(
        class_weight="balanced" if options.balanced else None, max_time=options.max_time
    )
    if options.method == "lfdm" and options.suspects:
        model.set_params(calibrate=True)
    with stage("Fitting", options.quiet or on_terminal()):
        started, kept = perf_counter(), model.get_params()
        model.set_params(
            n_threads=options.threads, verbose=-1 if options.quiet else options.verbose
        )
        model.fit(samples.views, samples.y, groups=samples.groups)
        model.set_params(n_threads=kept["n_threads"], verbose=kept["verbose"])
    seconds = perf_counter() - started
    flags, orders = samples.remembered, samples.date_orders or None
    if alleles := samples.alleles:
        flags["alleles"] = {k: alleles[k] for k in model.model_.columns.tolist() if k in alleles}
    model.model_ = model.model_.with_notes(command_line=flags, date_orders=orders)
    save(model, options.output)
    print(f"Fitted {_counted(samples)} in {seconds:.2g} s, and saved {options.output}.")
    if hasattr(model, "held_out_proba_"):
        print(accuracy_line(model, samples))
    if options.suspects:
        write_table(suspects(model, samples), options.suspects)


def predict(options: Namespace) -> None:
    _check_outputs(options, options.output)
    model = _load(options.model).set_params(n_threads=options.threads)
    if options.novelty and not hasattr(model, "novelty"):
        raise ValueError("--novelty needs a model from the default --method.")
    samples = read_new(options, model)
    extra: dict[str, Any] = {}
    with stage("Predicting", options.quiet):
        probabilities = model.predict_proba(samples.views)
        if options.coverage is not None:
            sets = model.predict_set(samples.views, options.coverage)
            extra |= {"set_size": sets.sum(axis=1).tolist()}
            extra |= _by_class(model.classes_, sets.astype(int), "in_set")
        if options.novelty:
            extra["novelty"] = model.novelty(samples.views).tolist()
    labels = model.classes_[probabilities.argmax(axis=1)]
    columns: dict[str, Any] = {samples.id_heading: samples.ids} if samples.ids else {}
    columns["prediction"] = labels.tolist()
    write_table(columns | _by_class(model.classes_, probabilities) | extra, options.output)


def compare(options: Namespace) -> None:
    _check_outputs(options, options.output, options.predictions, options.chosen)
    if options.chosen and not options.panel_sizes:
        raise ValueError("--chosen needs --panel-sizes.")
    if options.plots:
        import matplotlib  # noqa: F401  (Its absence should not cost the whole comparison.)

        Path(options.plots).mkdir(parents=True, exist_ok=True)
    samples = read_training(options)
    with stage("Comparing", options.quiet or on_terminal()):
        result = trials.compare(
            samples.views,
            samples.y,
            estimators="precomputed" if options.method == "blend" else "auto",
            scoring=[_scorer(name, samples.y) for name in options.metric or ["accuracy"]],
            cv=options.folds,
            groups=samples.groups,
            random_state=options.seed,
            verbose=not options.quiet and bool(options.verbose or on_terminal()),
            panel_sizes=options.panel_sizes,
        )
    if options.panel_sizes and any(samples.views.columns.values()):
        result = replace(result, chosen=_renamed(result.chosen, samples))
    n_folds = len(result.results["LCDM"].fold_scores)
    print(f"{_counted(samples)}, in {n_folds} folds\n\n{result}")
    if options.output:
        fields = "reference", "difference", "low", "high", "verdict", "seconds"
        table: dict[str, Any] = {"method": list(result.results)}
        table |= {m: [r.score for r in own.values()] for m, own in result.by_metric.items()}
        for name in *fields, "score_low", "score_high":
            table[name] = [getattr(r, name) for r in result.results.values()]
        write_table(table, options.output)
    if options.predictions:
        method = METHODS[options.method]
        ids = samples.ids and [samples.ids[i] for i in result.rows]
        columns: dict[str, Any] = {samples.id_heading: ids} if ids else {}
        columns |= {"label": result.y.tolist(), "prediction": result.predictions[method].tolist()}
        columns |= _by_class(result.classes, result.probabilities[method])
        write_table(columns, options.predictions)
    if options.chosen:
        names, shares = result.most_chosen()
        by_panel = dict(zip(result.chosen, shares.T.tolist(), strict=True))
        write_table({"feature": names} | by_panel, options.chosen)
    pictures: dict[str, Any] = {"comparison": plot.comparison}
    pictures["roc"] = partial(plot.roc, pos_label=result.classes[-1])
    if len(samples.views) > 1:
        pictures["views"] = partial(plot.comparison, dropped=True)
    if options.panel_sizes:
        pictures |= {"panels": plot.panels, "chosen": partial(plot.panels, chosen=True)}
    for name in pictures if options.plots else []:
        _draw(partial(pictures[name], result), Path(options.plots, f"{name}.png"))


def show(options: Namespace) -> None:
    _check_outputs(options, options.output, other=options.plot)
    model = _load(options.model)
    has_features = hasattr(model, "layout_")
    n_kept = len(model.get_support(indices=True)) if has_features else 0
    top = options.top or (n_kept if n_kept <= _SHORT_LIST else 10)
    if options.output:
        write_table(features(model) if has_features else sources(model), options.output)
    if options.plot:
        picture = partial(plot.importances, top=top) if has_features else plot.weights
        _draw(lambda: picture(model), Path(options.plot))
    print(describe(model, n_kept if options.all else top))


def _renamed(chosen: dict[str, dict[str, float]], samples: Training) -> dict[str, dict[str, float]]:
    """The folds' matrices had no names, so their features were called by their places."""
    named, unnamed = (Features.of(X).layout for X in (samples.views, dict(samples.views)))
    names = dict(zip(unnamed.used_names(), named.used_names(), strict=True))
    return {panel: {names[x]: share for x, share in own.items()} for panel, own in chosen.items()}


def _model(options: Namespace, samples: Training) -> Any:
    if options.method != "blend":
        if options.kind or options.positive:
            raise ValueError("--kind and --positive need --method blend.")
        Classifier = LCDMClassifier if options.method == "lcdm" else LFDMClassifier
        return Classifier(max_features=options.max_features, random_state=options.seed)
    if options.max_features not in ("auto", None):
        raise ValueError("--max-features does not apply to --method blend.")
    by_text = {str(label): label for label in samples.y.tolist()}
    positive = by_text.get(options.positive, options.positive)
    kind = dict(options.kind) or "auto"
    return combiners.Blend(kind=kind, pos_label=positive, random_state=options.seed)


def _load(path: str) -> Any:
    try:
        return load(path)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error


def _check_outputs(options: Namespace, *tables: str | None, other: str | None = None) -> None:
    """Fail before the work, and not after it."""
    given = [getattr(options, name, None) for name in ("table", "labels", "model")]
    given += [path for _, path in getattr(options, "view", [])]
    inputs = [Path(file_of(path)) for path in given if path]
    inputs += [beside for path in given if path for beside in companions(path)]
    outputs = [Path(path) for path in [*tables, other] if path]
    for path in outputs:
        if path.is_dir():
            raise ValueError(f"Cannot write {path}: it is a folder.")
        if not path.parent.is_dir():
            raise ValueError(f"Cannot write {path}: there is no folder {path.parent}.")
        own = [path, *path.resolve().parents] if path.is_file() else []  # An input may be a folder.
        if any(x.exists() and any(map(x.samefile, own)) for x in inputs):
            raise ValueError(f"Cannot write {path}: it is one of the inputs.")
    if len({path.resolve() for path in outputs}) < len(outputs):
        raise ValueError(f"Cannot write {outputs[0]}: two outputs would share it.")
    for table in filter(None, tables):
        check_suffix(table)


def _counted(samples: Training) -> str:
    widths = [table.shape[1] for table in samples.views.values()]
    views = f" in {len(widths)} views" if len(widths) > 1 else ""
    rows = f"{len(samples.y):,} samples of {len(set(samples.y))} classes"
    return f"{rows}, with {sum(widths):,} columns{views}"


def _by_class(classes: np.ndarray, values: np.ndarray, prefix: str = "p") -> dict[str, list[Any]]:
    return {f"{prefix}_{x}": p for x, p in zip(classes.tolist(), values.T.tolist(), strict=True)}


def _scorer(name: str, y: np.ndarray) -> str:
    """scikit-learn's name for a metric, in the form that suits these labels."""
    name = {"auc": "roc_auc", "log_loss": "neg_log_loss"}.get(name, name)
    if name in ("f1", "precision", "recall") and set(y.tolist()) != {0, 1}:
        name += "_macro"
    if name == "roc_auc" and len(set(y.tolist())) > 2:
        name += "_ovr"
    if name not in get_scorer_names():
        usual = "accuracy", "balanced_accuracy", "roc_auc", "f1", "neg_log_loss"
        raise ValueError(f"There is no metric {name!r}. scikit-learn's include {listing(usual)}.")
    return name


def _draw(picture: Callable[[], Any], path: Path) -> None:
    from matplotlib import pyplot

    pyplot.switch_backend("agg")
    figure = picture().figure
    figure.savefig(data := io.BytesIO(), format=path.suffix[1:] or "png", dpi=150)
    pyplot.close(figure)
    write_bytes(data.getvalue(), path)
