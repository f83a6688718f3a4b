"""`railfuse.evaluate` on objects, and what it does when they fail."""

import pytest
from fakes import feature_table, paired
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

import railfuse as package
from railfuse import TrialsFailed, as_method, evaluate

pytestmark = pytest.mark.usefixtures("no_mirror")


def test_evaluate_takes_arrays_tells_namesakes_apart_and_notices_other_values():
    methods = [SVC(), SVC(C=0.1), as_method("pnn"), as_method("pnn", {"keep": 2}), "fast_rcnn"]
    signals = paired().only(["vibration"])
    found = evaluate(signals, methods, seeds=1, output_dir="run")
    assert {outcome.name for outcome in found.outcomes} == {"SVC", "SVC 2", "pnn method.keep=6", "pnn method.keep=2"}
    assert "fast_rcnn needs image" in found.skipped[0]
    with pytest.raises(package.UserError, match="other data"):
        evaluate(paired(seed=1).only(["vibration"]), methods, seeds=1, output_dir="run")


def test_evaluate_raises_with_the_traceback_and_keeps_the_rest():
    def broken(shapes, classes):
        return {}["layer"]

    with pytest.raises(TrialsFailed, match=r"(?s)in broken.*KeyError") as raised:
        evaluate(paired(), ["majority", broken], seeds=2)
    assert raised.value.results.table["method"].tolist() == ["majority"] * 2


def test_what_cannot_be_stored_is_still_scored_and_says_why():
    pipeline = make_pipeline(FunctionTransformer(lambda features: features), LogisticRegression())
    found = evaluate(feature_table(), pipeline, seeds=1)
    assert len(found.table) == 1 and not found.models and "top of a module" in repr(found)
    with pytest.raises(package.UserError, match="has no model"):
        package.load_model(found.folder)
