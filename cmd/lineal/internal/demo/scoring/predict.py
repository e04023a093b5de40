"""Name the species of each bird in birds.csv; write predictions.csv."""

import csv
import json
from pathlib import Path


def main() -> None:
    model = json.loads(Path("model.json").read_bytes())
    with open("birds.csv", encoding="utf-8", newline="") as file:
        birds = list(csv.DictReader(file))
    with open("predictions.csv", "w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["bird", "species"])
        for bird in birds:
            node = model["tree"]
            while "label" not in node:
                low = float(bird[node["feature"]]) <= node["threshold"]
                node = node["at_most" if low else "above"]
            writer.writerow([bird["bird"], node["label"]])
    print(f"named {len(birds)} birds")


if __name__ == "__main__":
    main()
