"""Tidy every CSV file in data/raw into one table, data/clean.csv."""

import csv
import sys
from pathlib import Path


def number(text: str) -> str:
    """Write 18.0 as 18, and keep NA."""
    return text if text == "NA" else f"{float(text):.15g}"


def tidy(raw: dict[str, str]) -> dict[str, str]:
    return {
        "species": raw["Species"].split()[0],
        "island": raw["Island"],
        "bill_length_mm": number(raw["Culmen Length (mm)"]),
        "bill_depth_mm": number(raw["Culmen Depth (mm)"]),
        "flipper_length_mm": number(raw["Flipper Length (mm)"]),
        "body_mass_g": number(raw["Body Mass (g)"]),
        "sex": {"MALE": "male", "FEMALE": "female"}.get(raw["Sex"], "NA"),
        "year": raw["Date Egg"].split("-")[0],
    }


def main() -> None:
    rows: list[dict[str, str]] = []
    for path in sorted(Path("data/raw").glob("*.csv"), key=lambda path: path.name):
        with path.open(encoding="utf-8", newline="") as file:
            rows.extend(tidy(raw) for raw in csv.DictReader(file))
    if not rows:
        sys.exit("clean.py: data/raw has no rows; run make_data.py first")
    with open("data/clean.csv", "w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    print(f"wrote {len(rows)} rows to data/clean.csv")


if __name__ == "__main__":
    main()
