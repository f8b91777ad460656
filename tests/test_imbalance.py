import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from imblearn.utils.estimator_checks import parametrize_with_checks
from scipy.spatial.distance import cdist

from sentlib import MSSMOTE
from sentlib.errors import InputError
from sentlib.features import MarginMLP, NGrams
from sentlib.features.encoders import Precomputed
from sentlib.features.margin import neighbour_agreement, soft_neighbour_loss


def blobs(seed, sizes, apart, dimensions=2):
    random, labels = np.random.default_rng(seed), np.repeat(range(len(sizes)), sizes)
    rows = random.normal(size=(len(labels), dimensions))
    rows[:, 0] += apart * labels
    return rows, labels


@parametrize_with_checks([MSSMOTE(random_state=0)])
def test_imbalanced_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:MS-SMOTE made")
@given(
    st.integers(0, 999),
    st.lists(st.integers(7, 40), min_size=2, max_size=4),
    st.floats(0, 6),
    st.integers(1, 6),
)
def test_every_new_point_has_k_original_neighbours_of_its_class(seed, sizes, apart, k):
    rows, labels = blobs(seed, sizes, apart)
    sampler = MSSMOTE(k_neighbors=k, random_state=seed)
    more, more_labels = sampler.fit_resample(rows, labels)
    assert np.array_equal(more[: len(rows)], rows)
    new, new_labels = more[len(rows) :], more_labels[len(rows) :]
    nearest = cdist(new, rows).argsort(axis=1)[:, :k]
    assert (labels[nearest] == new_labels[:, None]).all()
    assert sampler.made_ == {label: (new_labels == label).sum() for label in sampler.made_}
    assert np.bincount(more_labels).max() == max(sizes)


def test_it_ends_and_says_so_when_no_point_qualifies():
    rows, labels = np.arange(60.0)[:, None], np.where(np.arange(60) % 6, "common", "rare")
    with pytest.warns(UserWarning, match="made 0 of 40 points for class 'rare'"):
        assert len(MSSMOTE().fit_resample(rows, labels)[0]) == 60


def test_a_tiny_class_is_named():
    labels = np.repeat(["positive", "negative", "neutral"], [40, 35, 3])
    with pytest.raises(InputError, match=r"'neutral' has only 3 .* Lower k_neighbors"):
        MSSMOTE().fit_resample(blobs(0, [40, 35, 3], 9)[0], labels)


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("fit", [MSSMOTE().fit_resample, MarginMLP().fit])
def test_a_non_finite_feature_is_named(fit, value):
    rows, labels = blobs(0, [20, 10], 3)
    rows[7, 1] = value
    with pytest.raises(InputError, match=f"Row 7, column 1 of the features is {value}"):
        fit(rows, labels)


def test_soft_neighbour_loss_by_hand():
    points, codes = torch.tensor([[1.0, 0], [0.6, 0.8], [0, 1]]), torch.tensor([0, 0, 1])
    chances = [np.exp(0.6) / (np.exp(0.6) + 1), np.exp(0.6) / (np.exp(0.6) + np.exp(0.8))]
    loss = soft_neighbour_loss(points, codes, torch.arange(3), temperature=1)
    assert float(loss) == pytest.approx(-np.log(chances).sum() / 3)


@pytest.mark.parametrize("loss", ["neighbours", "cross-entropy"])
def test_margin_raises_agreement_on_held_out_rows(loss):
    (rows, labels), (new, new_labels) = (blobs(seed, [500, 150, 150], 4, 60) for seed in (0, 1))
    rows[:, 1:], new[:, 1:] = 3 * rows[:, 1:], 3 * new[:, 1:]  # noise that hides the classes
    margin = MarginMLP(loss=loss).fit(rows, labels)
    before = neighbour_agreement(rows, labels, (new, new_labels))
    after = neighbour_agreement(margin.transform(rows), labels, (margin.transform(new), new_labels))
    assert after > before + 0.2
    assert np.array_equal(
        MarginMLP(loss=loss).fit(rows, labels).transform(new), margin.transform(new)
    )


def test_precomputed_rows_are_looked_up_by_text():
    class Lengths(NGrams):
        def transform(self, texts):
            return texts.str.len_chars().to_numpy()[:, None]

    table = Precomputed.of(Lengths(), ["a", "bb", "a", None])
    assert table.transform(["bb", "", "a"]).tolist() == [[2], [0], [1]]
    with pytest.raises(InputError, match="not encoded"):
        table.transform(["new"])
