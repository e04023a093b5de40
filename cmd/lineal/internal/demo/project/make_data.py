"""Write one season of made-up penguin measurements to data/raw/SEASON.csv.

The columns are those of the Palmer penguins field data; the values are not.
"""

import csv
import random
import sys
from pathlib import Path
from typing import NamedTuple

ROWS = 120
COLUMNS = [
    "studyName",
    "Sample Number",
    "Species",
    "Region",
    "Island",
    "Stage",
    "Individual ID",
    "Clutch Completion",
    "Date Egg",
    "Culmen Length (mm)",
    "Culmen Depth (mm)",
    "Flipper Length (mm)",
    "Body Mass (g)",
    "Sex",
    "Delta 15 N (o/oo)",
    "Delta 13 C (o/oo)",
    "Comments",
]


class Species(NamedTuple):
    name: str
    islands: list[str]
    bill_length: float
    bill_depth: float
    flipper_length: float
    body_mass: float


SPECIES = [
    Species(
        "Adelie Penguin (Pygoscelis adeliae)",
        ["Biscoe", "Dream", "Torgersen"],
        39.5,
        18.3,
        190,
        3700,
    ),
    Species(
        "Chinstrap penguin (Pygoscelis antarctica)", ["Dream"], 48, 18.4, 196, 3750
    ),
    Species("Gentoo penguin (Pygoscelis papua)", ["Biscoe"], 47.5, 15.3, 215, 5000),
]


class Dice:
    """Random numbers that are the same on every platform and version of Python.

    Only random() is promised to stay the same, and gauss() depends on the
    system's maths library, so all else is plain arithmetic on random().
    """

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed).random

    def below(self, limit: int) -> int:
        return int(self.random() * limit)

    def around(self, mean: float, spread: float) -> float:
        """Return a nearly normal value: twelve uniform ones have a variance of 1."""
        total = 0.0
        for _ in range(12):
            total += self.random()
        return mean + spread * (total - 6)


def measure(dice: Dice, species: Species) -> list[str]:
    """Return the columns from Culmen Length to Comments."""
    if dice.below(40) == 0:
        return ["NA"] * 7 + ["The bird left before it was measured."]
    sex, size = [("FEMALE", -1), ("MALE", 1)][dice.below(2)]
    return [
        f"{dice.around(species.bill_length + 1.8 * size, 2.4):.1f}",
        f"{dice.around(species.bill_depth + 0.7 * size, 0.9):.1f}",
        f"{dice.around(species.flipper_length + 3 * size, 6):.0f}",
        str(25 * round(dice.around(species.body_mass + 330 * size, 320) / 25)),
        "NA" if dice.below(30) == 0 else sex,
        f"{dice.around(8.7, 0.5):.5f}",
        f"{dice.around(-25.7, 0.7):.5f}",
        "NA",
    ]


def observe(dice: Dice, season: int, index: int) -> list[str]:
    species = SPECIES[dice.below(len(SPECIES))]
    return [
        f"SIM{season % 100:02}{(season + 1) % 100:02}",
        str(index + 1),
        species.name,
        "Anvers",
        species.islands[dice.below(len(species.islands))],
        "Adult, 1 Egg Stage",
        f"N{index // 2 + 1}A{index % 2 + 1}",
        "No" if dice.below(10) == 0 else "Yes",
        f"{season}-11-{5 + dice.below(25):02}",
        *measure(dice, species),
    ]


def main() -> None:
    if len(sys.argv) != 2 or not sys.argv[1].isdecimal():
        sys.exit("usage: make_data.py SEASON, a year such as 2009")
    season = int(sys.argv[1])
    dice = Dice(season)
    path = Path("data/raw", f"{season}.csv")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(COLUMNS)
        writer.writerows(observe(dice, season, index) for index in range(ROWS))
    print(f"wrote {ROWS} rows to {path.as_posix()}")


if __name__ == "__main__":
    main()
