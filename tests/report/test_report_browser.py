"""The report as a user meets it: opened from disk in Chromium, with no network."""

import io
import random

import numpy as np
import pytest
from matplotlib.image import imread
from scipy.ndimage import distance_transform_edt

from drfold_lib.pipeline.planning.plan import Row
from drfold_lib.pipeline.results.summary import Outcome
from drfold_lib.targets.brackets import parse_brackets

MARKUP = '</script><!--<img src=x onerror=alert(1)> /* index */ "é&amp;'
#: The cloverleaf of a tRNA of 76 nt, with the pair that joins its D and T loops.
CLOVERLEAF = "(((((((..((((.[......)))).(((((.......)))))....](((((.......))))))))))))...."
IDLE = "#stage[aria-busy=false]"


def column(tab, number):
    return tab.locator(f"#targets td:nth-child({number})").all_text_contents()


def without_webgl(tab):
    """As on a machine that has none; it also spares the test the cost of drawing in software."""
    tab.add_init_script("""
        const original = HTMLCanvasElement.prototype.getContext;
        HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
            return kind === "2d" ? original.call(this, kind, ...rest) : null;
        };""")


def colours(png):
    """Where a picture is blue, orange, grey and green."""
    red, green, blue = imread(io.BytesIO(png))[..., :3].transpose(2, 0, 1)
    return {
        "blue": blue > green + 0.2,
        "orange": (red > green + 0.2) & (green > blue),
        "grey": (abs(red - blue) < 0.1) & (abs(red - green) < 0.1) & (red < 0.7),
        "green": (green > red + 0.15) & (green > blue),
    }


def test_the_index_sorts_and_filters_ten_thousand_targets(study, tab):
    chance, outcomes = random.Random(0), []
    for k in range(10_000):
        row = Row(f"t{k}", f"t{k}", chance.randrange(10, 2000))
        if k % 50:
            scores = {"tm": chance.random() if k % 3 else np.nan}
            outcomes.append(Outcome(row, "ok", "", round(chance.random(), 4), scores))
        else:
            message = f"x.fa, line {k}: '{k}' is no nucleotide" if k % 200 else "fold: no memory"
            outcomes.append(Outcome(row, "failed", message))
    tab.goto(study.publish(*outcomes).as_uri())
    assert column(tab, 1) == [f"t{k}" for k in range(100)]
    assert tab.locator("#causes b").all_text_contents() == ["150", "50"]

    tab.get_by_role("button", name="Confidence").click()
    ok = sorted((o for o in outcomes if o.status == "ok"), key=lambda o: -o.confidence)
    assert column(tab, 1) == [o.row.id for o in ok[:100]]
    tab.get_by_label("Later rows").click()
    assert column(tab, 1) == [o.row.id for o in ok[100:200]]
    tab.fill("#search", "T12")
    tab.fill("#longest", "500")
    tab.fill("#surest", "0.5")
    wanted = [o for o in ok if "t12" in o.row.id and o.row.length <= 500 and o.confidence >= 0.5]
    assert column(tab, 1) == [o.row.id for o in wanted] != []
    for _ in range(2):
        tab.get_by_role("button", name="TM-score").click()
    scores = column(tab, 5)
    assert "" in scores and scores == sorted(scores, key=lambda text: text or "last")

    tab.get_by_role("button", name="fold: no memory").click()
    assert column(tab, 6) == ["fold: no memory"] * 50


def test_a_view_shows_confidence_and_overlays_in_3d(study, tab):
    study.add("a", native=study.native)
    tab.goto(study.publish().as_uri())
    tab.get_by_role("link", name="a", exact=True).click()

    def drawn():
        tab.wait_for_selector(IDLE)
        assert tab.text_content("#viewer-note") == ""
        tab.wait_for_function(
            "page.viewer.plugin.canvas3d.reprCount.value === page.viewer.layers.size"
        )
        return colours(tab.screenshot(clip=tab.locator("#stage").bounding_box()))

    first = drawn()
    assert min(first["blue"].mean(), first["orange"].mean()) > 0.01 > 100 * first["green"].mean()
    tab.get_by_label("native", exact=True).uncheck()
    tab.get_by_label("model 2", exact=True).check()
    second = drawn()
    assert second["green"].mean() > 0.003 and first["grey"].mean() > second["grey"].mean() + 0.002

    y, x = np.unravel_index(distance_transform_edt(second["blue"]).argmax(), second["blue"].shape)
    tab.hover("#stage", position={"x": int(x), "y": int(y)})
    tab.get_by_text("predicted lDDT 95").wait_for()
    assert int(tab.get_attribute("#secondary .pointed", "data-residue")) < 40


def test_a_view_shows_the_rest_even_without_webgl(study, tab):
    length, contacts = len(study.first), io.BytesIO()
    np.save(contacts, 0.9 * (np.eye(length, k=30) + np.eye(length, k=-30)))
    restraints = f"first\tsecond\tmet\n1\t72\tyes\n{MARKUP}\t40\tno\n".encode()
    study.add(
        MARKUP, native=study.native, contacts_npy=contacts.getvalue(), restraints_tsv=restraints
    )
    study.add("b")
    without_webgl(tab)
    tab.goto(study.publish(Outcome(Row("c", "c", 0), "failed", MARKUP)).as_uri())
    assert column(tab, 1)[0] == column(tab, 5)[2] == MARKUP
    tab.locator("#targets a").first.click()
    tab.wait_for_selector(IDLE)
    assert "WebGL" in tab.text_content("#viewer-note") and tab.text_content("#name") == MARKUP
    assert tab.locator("img").count() == 0

    lines = tab.text_content("#brackets").splitlines()
    assert [line.split()[-1] for line in lines[:2]] == [study.first.sequence, CLOVERLEAF]
    assert tab.locator("#secondary circle").count() == length
    tab.select_option("#layout", "arcs")
    # The native lacks the first two of the 22 pairs, and one of the anticodon stem.
    assert "19 pairs in both3 in one" in tab.text_content("#pairs")

    side = tab.locator("#map").bounding_box()["width"]
    tab.select_option("#lower", "predicted contacts")
    tab.hover("#map", position={"x": 10.5 * side / length, "y": 40.5 * side / length})
    names, readings = tab.text_content("#cell").split(": ")
    assert names == f"{study.first.sequence[10]}11–{study.first.sequence[40]}41"
    distance = np.linalg.norm(np.subtract(*study.first.atom("C1'")[[10, 40]]))
    assert float(readings.split()[2]) == pytest.approx(distance, abs=0.15)
    assert readings.endswith("predicted contacts 90%")

    details = tab.text_content("#details")
    for text in ("1 of 2 met", MARKUP, "1ehz_A", "4tna_A0.61", "O3'-P links of a wrong length"):
        assert text in details
    link = tab.get_by_role("link", name="PDB").first.evaluate("link => link.href")
    assert link == (study.results.predictions / study.rows[MARKUP].folder / "model_1.pdb").as_uri()

    study.view_file("b").unlink()
    tab.click("#next")
    tab.get_by_text("targets/b.js is missing").wait_for()
    assert not tab.is_visible("#panels")


def test_any_pairs_are_written_and_drawn_faithfully(study, tab):
    tab.goto(study.publish().as_uri())
    chance = random.Random(1)
    for length in (1, 2, 9, 30, 60, 200):
        ends = chance.sample(range(length), min(length // 3 * 2, 50))
        pairs = sorted(sorted(pair) for pair in zip(ends[::2], ends[1::2], strict=True))
        marks = tab.evaluate("([n, pairs]) => dotBracket(n, pairs)", [length, pairs])
        partners = parse_brackets(marks, ("N" * length,))
        assert [[i, j] for i, j in enumerate(partners) if i < j] == pairs
        nested = [[i, j] for i, j in pairs if marks[i] == "(" and j - i > 2]
        drawn = np.array(tab.evaluate("([n, pairs]) => loopLayout(n, pairs)", [length, nested]))
        assert np.linalg.norm(np.diff(drawn, axis=0), axis=1) == pytest.approx(1, abs=0.01)
        widths = [np.linalg.norm(drawn[i] - drawn[j]) for i, j in nested]
        assert widths == pytest.approx([1.7] * len(nested), abs=0.01)
