"""One change to a valid input gives the same target, the rightly different one, or a refusal."""

import random
from dataclasses import replace

import pytest

from drfold_lib.errors import InputError
from drfold_lib.targets.reading import read_targets
from drfold_lib.targets.target import Restraint, Target


class Study:
    """Two strands with pairs, reactivities and restraints: the tables, and what they mean."""

    def __init__(self, rng):
        self.rng, self.delimiter = rng, ","
        self.strands = ["".join(rng.choices("ACGU", k=rng.randint(11, 16))) for _ in "AB"]
        self.first, length = len(self.strands[0]), len("".join(self.strands))
        values = [rng.randint(1, 200) / 100 for _ in range(length)]
        self.ends, self.most = (rng.randint(1, 11), rng.randint(1, 11)), rng.randint(10, 30)
        brackets = "((" + "." * (length - 4) + "))"
        self.sheet = {"id": ["a"], "sequence": ["&".join(self.strands)], "structure": [brackets]}
        self.sheet |= {"shape": ["shape.txt"], "restraints": ["restraints.txt"]}
        self.shape = {"position": range(1, length + 1), "reactivity": values}
        self.restraints = {"residue1": [f"A:{self.ends[0]}"], "residue2": [f"B:{self.ends[1]}"]}
        self.restraints["max"] = [self.most]
        self.meant = Target(
            "a",
            tuple(self.strands),
            (length - 1, length - 2, *[-1] * (length - 4), 1, 0),
            reactivities=tuple(values),
            restraints=(Restraint(self.ends[0] - 1, self.first + self.ends[1] - 1, 0, self.most),),
        )

    def read(self, folder):
        for name in ("sheet", "shape", "restraints"):
            table = getattr(self, name)
            rows = [table, *zip(*table.values(), strict=True)]
            lines = (self.delimiter.join(f'"{cell}"' for cell in row) for row in rows)
            (folder / f"{name}.txt").write_text("\n".join(lines))
        try:
            (target,) = read_targets(folder / "sheet.txt")
        except InputError:
            return None
        return None if target.problem else target

    def any_table(self):
        name = self.rng.choice(["sheet", "shape", "restraints"])
        return name, getattr(self, name)

    def restrain(self, **changes):
        self.meant = replace(self.meant, restraints=(self.meant.restraints[0]._replace(**changes),))

    def rewrite(self, letter):
        """Write one nucleotide of the first strand another way, and return its index."""
        index, text = self.rng.randrange(1, self.first - 1), self.sheet["sequence"][0]
        self.sheet["sequence"] = [text[:index] + letter(text[index]) + text[index + 1 :]]
        return index


def another_delimiter(study):
    study.delimiter = study.rng.choice(";\t|")


def columns_in_another_order(study):
    name, table = study.any_table()
    setattr(study, name, dict(study.rng.sample(list(table.items()), len(table))))


def a_heading_in_capitals(study):
    _, table = study.any_table()
    heading = study.rng.choice(list(table))
    table[heading.upper()] = table.pop(heading)


def a_column_of_notes(study):
    _, table = study.any_table()
    table["Comments"] = ["gel 3, lane 2"] * len(next(iter(table.values())))


def a_vendors_code(study):
    study.rewrite(study.rng.choice(["r{}", "m{}", "f{}", "{}*", "(m{})", "/i2F{}/"]).format)


def another_letter(study):
    letter = study.rng.choice("ACGUTNRYacgut")
    index, (first, second) = study.rewrite(lambda _: letter), study.strands
    letter = {"T": "U", "R": "N", "Y": "N"}.get(letter.upper(), letter.upper())
    study.meant = replace(study.meant, chains=(first[:index] + letter + first[index + 1 :], second))


def another_chain(study):
    end = study.rng.choice([n for n in range(1, 12) if n != study.ends[1]])
    study.restraints["residue1"] = [f"{study.rng.choice('Bb')}:{end}"]
    study.restrain(first=study.first + end - 1)


def a_column_of_units(study):
    unit, scale = study.rng.choice([("Å", 1), ("nm", 10), ("Angstrom", 1)])
    study.restraints["unit"] = [unit]
    study.restrain(high=study.most * scale)


def a_slip_in_a_heading(study):
    _, table = study.any_table()
    heading = study.rng.choice(list(table))
    index = study.rng.randrange(len(heading))
    table[heading[:index] + heading[index + 1 :]] = table.pop(heading)


def a_stray_mark(study):
    mark = study.rng.choice("!#$%'()+-./0123456789<=>?@[]_efjlopqz~")
    study.rewrite(lambda letter: mark + letter)


def another_joint(study):
    joint = study.rng.choice([":", " ", "+", "/", ",", ";", "|", "-", "\t", " & ", "-3' 5'-"])
    study.sheet["sequence"] = [joint.join(study.strands)]


def a_column_of_other_numbers(study):
    heading = study.rng.choice(["untreated", "stderr", "replicate 2", "rate", "x", "depth"])
    study.shape = {heading: [0.31] * len(study.shape["position"])} | study.shape


def a_column_that_qualifies_a_restraint(study):
    heading, cell = study.rng.choice(
        [("probability", 0.01), ("type", "repulsive"), ("use", "no"), ("unit", "pm"), ("sd", 9)]
    )
    study.restraints[heading], study.meant = [cell], None


def a_chain_that_is_not_there(study):
    study.restraints["residue2"], study.meant = [study.rng.choice("CX2") + ":3"], None


def a_heading_that_says_backwards(study):
    heading = study.rng.choice(["sequence (3'-5')", "Sequence 3′→5′", "sequence [3' to 5']"])
    study.sheet[heading], study.meant = study.sheet.pop("sequence"), None


@pytest.mark.parametrize(
    "change",
    [
        another_delimiter,
        columns_in_another_order,
        a_heading_in_capitals,
        a_column_of_notes,
        a_vendors_code,
        another_letter,
        another_chain,
        a_column_of_units,
        a_column_that_qualifies_a_restraint,
        a_chain_that_is_not_there,
        a_heading_that_says_backwards,
    ],
)
def test_a_change_with_one_meaning_has_it(tmp_path, change):
    for seed in range(25):
        change(study := Study(random.Random(seed)))
        assert study.read(tmp_path) == study.meant, seed


@pytest.mark.parametrize(
    "change", [a_slip_in_a_heading, a_stray_mark, another_joint, a_column_of_other_numbers]
)
def test_a_doubtful_change_is_harmless_or_refused(tmp_path, change):
    for seed in range(60):
        change(study := Study(random.Random(seed)))
        assert study.read(tmp_path) in (study.meant, None), seed
