"""A classification tree, grown by Gini impurity.

Scores are exact fractions and ties are broken by order, so the same rows give
the same tree on every platform.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction


@dataclass
class Example:
    features: dict[str, float]
    label: str


@dataclass
class Leaf:
    label: str


@dataclass
class Split:
    feature: str
    threshold: float
    at_most: Leaf | Split
    above: Leaf | Split


def purity(counts: Counter[str]) -> Fraction:
    """Return n times (1 - Gini impurity), for a group of n examples."""
    return Fraction(sum(n * n for n in counts.values()), sum(counts.values()))


def cuts(examples: list[Example]) -> Iterator[tuple[Fraction, str, float]]:
    """Yield the purity, feature and threshold of every way to split examples."""
    for feature in examples[0].features:
        points = sorted((e.features[feature], e.label) for e in examples)
        below: Counter[str] = Counter()
        above = Counter(e.label for e in examples)
        for i, (value, label) in enumerate(points[:-1]):
            below[label] += 1
            above[label] -= 1
            following = points[i + 1][0]
            if value < following:
                yield purity(below) + purity(above), feature, (value + following) / 2


def grow(examples: list[Example], depth: int) -> Leaf | Split:
    counts = Counter(e.label for e in examples)
    best = max(cuts(examples), default=None) if depth > 0 else None
    if best is None or best[0] <= purity(counts):
        return Leaf(counts.most_common(1)[0][0])
    _, feature, threshold = best
    return Split(
        feature,
        threshold,
        grow([e for e in examples if e.features[feature] <= threshold], depth - 1),
        grow([e for e in examples if e.features[feature] > threshold], depth - 1),
    )


def predict(node: Leaf | Split, features: dict[str, float]) -> str:
    while isinstance(node, Split):
        node = node.at_most if features[node.feature] <= node.threshold else node.above
    return node.label


def leaves(node: Leaf | Split) -> int:
    return leaves(node.at_most) + leaves(node.above) if isinstance(node, Split) else 1
