import pytest
import RNA
from hypothesis import given, settings
from hypothesis import strategies as st

from drfold_lib.errors import InputError
from drfold_lib.targets.brackets import parse_brackets

seeded = settings(derandomize=True, deadline=None, database=None)
nested = st.recursive(
    st.just("."),
    lambda inner: st.builds("({})".format, inner) | st.builds(str.__add__, inner, inner),
)


@seeded
@given(nested)
def test_nested_pairs_are_those_of_viennarna(text):
    expected = tuple(partner - 1 for partner in RNA.ptable(text)[1:])
    assert parse_brackets(text, ("A" * len(text),)) == expected


@seeded
@given(st.permutations(range(20)), st.permutations(["()", "[]", "{}", "<>", "Aa", "Bb", "Zz"]))
def test_any_crossing_pairs_are_recovered(order, kinds):
    marks, partners = ["."] * 20, [-1] * 20
    for index, kind in enumerate(kinds):
        i, j = sorted(order[2 * index : 2 * index + 2])
        marks[i], marks[j] = kind
        partners[i], partners[j] = j, i
    assert parse_brackets("".join(marks), ("A" * 20,)) == tuple(partners)


@pytest.mark.parametrize("text", ["((&))", "(())"])
def test_pairs_cross_chains(text):
    assert parse_brackets(text, ("GG", "CC")) == (3, 2, 1, 0)


@pytest.mark.parametrize("text", [")..(", "(..]", "y...", "(?.)"])
def test_unbalanced_text_is_refused(text):
    with pytest.raises(InputError, match="position"):
        parse_brackets(text, ("ACGU",))
