"""scikit-learn's and aeon's estimators as methods."""

import pytest
from fakes import feature_table, paired
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier, StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from railfuse import Manifest, as_method, check_method


def rocket():
    from aeon.classification.convolution_based import MiniRocketClassifier

    return MiniRocketClassifier(n_kernels=168)


@pytest.mark.parametrize(
    "make",
    [
        lambda: RandomForestClassifier(10),
        lambda: HistGradientBoostingClassifier(max_iter=5, min_samples_leaf=3),
        lambda: make_pipeline(StandardScaler(), KNeighborsClassifier(3, algorithm="kd_tree")),
        lambda: GridSearchCV(make_pipeline(StandardScaler(), SVC()), {"svc__C": [1, 10]}, cv=2),
        lambda: StackingClassifier([("svc", SVC())]),
        rocket,
    ],
)
def test_usual_estimators_keep_the_contract(make, uncompiled_aeon):
    check_method(make())


def test_a_search_is_given_splits_that_keep_groups_whole():
    samples = paired()
    fitted = as_method(make_pipeline(StandardScaler(), GridSearchCV(SVC(), {"C": [1, 10]}))).fit(samples)
    groups, splits = samples.split_groups, fitted.estimator_[-1].cv
    assert len(splits) == 5 and not any(set(groups[train]) & set(groups[test]) for train, test in splits)


def test_a_column_transformer_gets_the_tables_names():
    pipeline = make_pipeline(make_column_transformer((StandardScaler(), ["crest"])), LogisticRegression())
    fitted = as_method(pipeline).fit(Manifest(path=feature_table()).load())
    assert fitted.estimator_[-1].coef_.shape == (3, 1)
