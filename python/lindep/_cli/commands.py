"""What each subcommand does, given its parsed arguments."""

import io
import warnings
from argparse import Namespace
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.metrics import get_scorer_names

from lindep import combiners, plot
from lindep._cli.arrays import are_arrays, open_arrays, read_labelled
from lindep._cli.flags import Flags, given_flags
from lindep._cli.inputs import Samples, read_new, read_training
from lindep._cli.readers import file_of
from lindep._cli.sheet import folded
from lindep._cli.summary import describe, features, sources
from lindep._cli.writers import is_stream, write_bytes, write_table
from lindep._compare import trials
from lindep._estimators.lcdm import LCDMClassifier
from lindep._estimators.lfdm import LFDMClassifier
from lindep._input.text import listing
from lindep._input.views import default_names
from lindep._runtime.progress import on_terminal, stage
from lindep._storage import load, save

METHODS = {"lcdm": "LCDM", "lfdm": "LFDM", "blend": "Blend"}  # as a comparison names them
_SHORT_LIST = 50  # So many features are shown whole.


def fit(options: Namespace) -> None:
    _check_outputs(options, options.output)
    if is_stream(options.output):
        raise ValueError(f"Cannot write {options.output}: a model needs a file of its own.")
    samples = read_samples(options)
    model = _model(options, samples).set_params(
        class_weight="balanced" if options.balanced else None, max_time=options.max_time
    )
    with stage("Fitting", options.quiet or on_terminal()):
        started, kept = perf_counter(), model.get_params()
        model.set_params(
            n_threads=options.threads, verbose=-1 if options.quiet else options.verbose
        )
        model.fit(samples.views, samples.y, groups=samples.groups)
        model.set_params(n_threads=kept["n_threads"], verbose=kept["verbose"])
    seconds = perf_counter() - started
    flags = given_flags(options) | {"saw_commas": samples.saw_commas}
    model.model_ = model.model_.with_notes(command_line=flags)
    save(model, options.output)
    print(f"Fitted {_counted(samples)} in {seconds:.2g} s, and saved {options.output}.")


def predict(options: Namespace) -> None:
    _check_outputs(options, options.output)
    model = _load(options.model).set_params(n_threads=options.threads)
    options.remembered = model.model_.note("command_line", {})
    X, ids = _read_new(options, model)
    with stage("Predicting", options.quiet):
        probabilities = model.predict_proba(X)
    labels = model.classes_[probabilities.argmax(axis=1)]
    columns = _identified(ids, options) | {"prediction": labels.tolist()}
    write_table(columns | _by_class(model.classes_, probabilities), options.output)


def compare(options: Namespace) -> None:
    _check_outputs(options, options.output, options.predictions, options.chosen)
    if options.chosen and not options.panel_sizes:
        raise ValueError("--chosen needs --panel-sizes.")
    if options.plots:
        import matplotlib  # noqa: F401  (Its absence should not cost the whole comparison.)

        Path(options.plots).mkdir(parents=True, exist_ok=True)
    samples = read_samples(options)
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
        columns = _identified(samples.ids and [samples.ids[i] for i in result.rows], options)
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
    _check_outputs(options, options.output, options.plot)
    model = _load(options.model)
    has_features = hasattr(model, "views_")
    n_kept = int(model.get_support().sum()) if has_features else 0
    top = options.top or (n_kept if n_kept <= _SHORT_LIST else 10)
    if options.output:
        write_table(features(model) if has_features else sources(model), options.output)
    if options.plot:
        picture = partial(plot.importances, top=top) if has_features else plot.weights
        _draw(lambda: picture(model), Path(options.plot))
    print(describe(model, n_kept if options.all else top))


def read_samples(options: Namespace) -> Samples:
    return read_labelled(options) if are_arrays(options) else read_training(options)


def _read_new(options: Namespace, model: Any) -> tuple[Any, list[str] | None]:
    """The model's input, and the samples' IDs."""
    handle, shared, has_features = model.model_, bool(options.table), hasattr(model, "views_")
    if has_features:
        names = list((handle.panel or handle).layout.views)
        # A view that was dropped whole needs no file, and one that it has is not opened.
        dropped = set(map(folded, model.views_)) - set(map(folded, names))
        options.view = [pair for pair in options.view if folded(pair[0]) not in dropped]
        if dropped and not (options.view or shared):
            raise ValueError(
                f"Give a table, or a --view for what the model kept: {listing(names)}."
            )
    else:
        names = model.source_names_ or default_names(model.n_features_in_)
    if not are_arrays(options):
        views, ids = read_new(options, model, names)
    elif shared:
        (array,) = open_arrays(options).values()
        return array if has_features else {names[0]: array}, None
    else:
        views, ids = dict.fromkeys(getattr(model, "views_", names)) | open_arrays(options), None
    if absent := [view for view in names if views[view] is None]:
        warnings.warn(f"Predicting without {listing(absent)}, for lack of a file.", stacklevel=1)
    return views, ids


def _model(options: Namespace, samples: Samples) -> Any:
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


def _check_outputs(options: Namespace, *paths: str | None) -> None:
    """Fail before the work, and not after it."""
    given = [getattr(options, name, None) for name in ("table", "labels", "model")]
    given += [path for _, path in getattr(options, "view", [])]
    inputs = [Path(file_of(path)) for path in given if path]
    outputs = [Path(path) for path in paths if path]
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


def _counted(samples: Samples) -> str:
    widths = [table.shape[1] for table in samples.views.values()]
    views = f" in {len(widths)} views" if len(widths) > 1 else ""
    rows = f"{len(samples.y):,} samples of {len(set(samples.y))} classes"
    return f"{rows}, with {sum(widths):,} columns{views}"


def _identified(ids: Sequence[str] | None, options: Namespace) -> dict[str, Any]:
    name = Flags.of(options)["id"] or "id"
    return {} if ids is None else {name if name not in ("prediction", "label") else "id": ids}


def _by_class(classes: np.ndarray, probabilities: np.ndarray) -> dict[str, list[float]]:
    return {f"p_{x}": p for x, p in zip(classes.tolist(), probabilities.T.tolist(), strict=True)}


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
