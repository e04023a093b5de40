"""Train a tree that tells species apart; write model.json and metrics.json."""

import csv
import json
import sys
from dataclasses import asdict
from pathlib import Path

import tree

FEATURES = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]
HOLD_OUT = 4  # every fourth row is kept for testing


def load() -> list[tree.Example]:
    """Read the rows that have every measurement."""
    with open("data/clean.csv", encoding="utf-8", newline="") as file:
        return [
            tree.Example({name: float(row[name]) for name in FEATURES}, row["species"])
            for row in csv.DictReader(file)
            if all(row[name] != "NA" for name in FEATURES)
        ]


def save(path: str, value: object) -> None:
    Path(path).write_bytes(json.dumps(value, indent=2).encode() + b"\n")


def main() -> None:
    if len(sys.argv) != 2 or not sys.argv[1].isdecimal():
        sys.exit("usage: train.py DEPTH, a whole number such as 3")
    depth = int(sys.argv[1])
    examples = load()
    if len(examples) < HOLD_OUT:
        sys.exit("train.py: data/clean.csv has too few complete rows")
    test = examples[::HOLD_OUT]
    train = [e for i, e in enumerate(examples) if i % HOLD_OUT]

    model = tree.grow(train, depth)
    correct = sum(tree.predict(model, e.features) == e.label for e in test)
    accuracy = round(correct / len(test), 4)

    save("model.json", {"target": "species", "depth": depth, "tree": asdict(model)})
    save(
        "metrics.json",
        {"accuracy": accuracy, "leaves": tree.leaves(model), "rows": len(examples)},
    )
    print(f"trained on {len(train)} rows; accuracy {accuracy} on {len(test)} held out")


if __name__ == "__main__":
    main()
