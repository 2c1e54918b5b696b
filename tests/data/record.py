"""Write the installed release's pickles and signatures into the current folder."""

import inspect
import pickle
from dataclasses import fields, is_dataclass
from pathlib import Path

import lindep
from specimens import answer, specimens

METHODS = ["predict", "predict_proba", "decision_function", "transform"]
ATTRIBUTES = [
    *["classes_", "n_features_in_", "feature_names_in_", "views_", "source_names_", "cv_results_"],
    *["weights_", "intercept_", "margin_", "temperature_", "temperatures_", "bandwidths_"],
    *["nu_", "max_deviation_", "link_", "feature_importances_", "source_weights_", "kinds_"],
    *["source_views_", "ranks_", "n_fallbacks_"],
]


def questions(specimen):
    thing = specimen["object"]
    if "X" in specimen:
        yield from (f"{name}(X)" for name in METHODS if hasattr(thing, name))
        yield from (name for name in ATTRIBUTES if hasattr(thing, name))
        if hasattr(thing, "explain"):
            yield from ("explain(X).by_view", "explain(X).feature_names")
        if hasattr(thing, "get_support") and "answers" not in specimen:
            yield "get_support()"
        if hasattr(thing, "view_scores_"):
            yield from ("view_scores_.transform(X)", "view_scores_.temperatures_")
            yield "combiner_.weights_"
        if hasattr(thing, "log_likelihood_ratio") and len(thing.classes_) == 2:
            yield "log_likelihood_ratio(X)"
        if hasattr(thing, "report_"):
            yield from ("report_.objective", "report_.gap", "report_.converged")
    elif hasattr(thing, "get_params"):
        yield from thing.get_params()
    elif is_dataclass(thing):
        yield from (field.name for field in fields(thing))
    else:
        yield from getattr(thing, "_fields", [])


def plain(value):
    """Without lindep's classes, so that an answer cannot change along with its object."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if hasattr(value, "toarray"):
        return value.toarray()
    return dict(vars(value)) if is_dataclass(value) else value


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    return inspect.Signature([each.replace(annotation=each.empty) for each in parameters])


def signatures(path, thing):
    if inspect.ismodule(thing):
        for name in thing.__all__:
            yield from signatures(f"{path}.{name}", getattr(thing, name))
        return
    yield f"{path}{signature(thing)}"
    for name, member in inspect.getmembers(thing) if inspect.isclass(thing) else []:
        function = member.fget if isinstance(member, property) else member
        if not name.startswith("_") and getattr(function, "__module__", "").startswith("lindep"):
            yield f"{path}.{name}{signature(member) if function is member else ''}"


# A user may also have loaded an older release's pickle, and pickled it again.
older = Path(__file__).parent / "release-0.1.0"
again = {
    f"again-{name}": pickle.loads((older / f"{name}.pickle").read_bytes())
    for name in ("lcdm", "lcdm-members", "lcdm-unequal", "lfdm-frame", "view-scores-sparse")
}
for name, specimen in (specimens() | again).items():
    answers = {question: plain(answer(specimen, question)) for question in questions(specimen)}
    Path(f"{name}.pickle").write_bytes(pickle.dumps(specimen | {"answers": answers}, protocol=5))
Path("signatures.txt").write_text("".join(f"{line}\n" for line in signatures("lindep", lindep)))
