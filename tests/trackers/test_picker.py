import pytest

from antiphon.trackers.picker import NameIndex

pytestmark = pytest.mark.once

NEWEST_FIRST = [
    "old-baseline-copy",
    "database-lineage",
    "baseline-10",
    "baseline-1",
    "baseline",
    "ResNet50_lr3e-4",
    "resnet18_lr1e-3",
    "warm-restart",
    "Café-modèle",
    "学習率テスト",
]


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("", NEWEST_FIRST[:3]),
        ("baseline", ["baseline", "baseline-10", "baseline-1", "old-baseline-copy", "database-lineage"]),
        ("baseline-1", ["baseline-1", "baseline-10"]),
        ("BASE", ["baseline-10", "baseline-1", "baseline", "old-baseline-copy", "database-lineage"]),
        ("resnet 50", ["ResNet50_lr3e-4"]),
        ("lr1e resnet", ["resnet18_lr1e-3"]),
        ("restart", ["warm-restart"]),
        ("warm restrat", ["warm-restart"]),
        ("rn50", ["ResNet50_lr3e-4"]),
        ("cafe modele", ["Café-modèle"]),
        ("テスト", ["学習率テスト"]),
        ("id-of-warm", ["warm-restart"]),
    ],
)
def test_the_best_matches_come_first(query, best):
    index = NameIndex([(f"id-of-{name}", name) for name in NEWEST_FIRST])
    assert index.search(query, len(best)) == [f"id-of-{name}" for name in best]


@pytest.mark.parametrize("query", ["transformer", "baseline-2", ".*x", "\\"])
def test_what_is_like_no_name_finds_nothing(query):
    assert NameIndex([(name, name) for name in NEWEST_FIRST]).search(query, 10) == []
