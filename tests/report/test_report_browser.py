"""The report as a user meets it: opened from disk in Chromium and Firefox, with no network."""

import io
import json
import random
from xml.etree import ElementTree

import numpy as np
import pytest
from matplotlib.image import imread
from playwright.sync_api import expect
from scipy.ndimage import distance_transform_edt

from drfold_lib.metrics.scores import score
from drfold_lib.pipeline.planning.plan import Row
from drfold_lib.pipeline.results.folder import ResultFolder
from drfold_lib.pipeline.results.summary import Outcome, publish_report, report_path
from drfold_lib.structure.model import Structure
from drfold_lib.structure.reading import read_structure
from drfold_lib.targets.brackets import parse_brackets

MARKUP = '</script><!--<img src=x onerror=alert(1)> /* index */ "é&amp;'
#: The cloverleaf of a tRNA of 76 nt, with the pair that joins its D and T loops.
CLOVERLEAF = "(((((((..((((.[......)))).(((((.......)))))....](((((.......))))))))))))...."
IDLE = "#stage[aria-busy=false]"
RESTRAINTS = 60

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def site(shared_study):
    """The report of a tRNA with all that a target can have, and of its kin."""
    study, contacts = shared_study, io.BytesIO()
    trna, length = study.first, len(study.first)
    np.save(contacts, 0.9 * (np.eye(length, k=30) + np.eye(length, k=-30)))
    header = "residue1\tatom1\tresidue2\tatom2\tmin\tmax\tmeasured\tmet\tmet_in\tnote\n"
    rows = [f"{k}\tP\t72\tC4'\t3.0\t20.0\t19.1234\tyes\t1 2 3\t\n" for k in range(1, RESTRAINTS)]
    rows.append(f"1\tP\t2\tP\t30\t40\t6\tno\t\t{MARKUP}\n")
    errors = [[i // 4] * length for i in range(length)]
    pae = [{"predicted_aligned_error": errors, "max_predicted_aligned_error": 31.75}]
    study.add(
        "trna",
        native=study.native,
        contacts_npy=contacts.getvalue(),
        restraints_tsv="".join([header, *rows]).encode(),
        reactivities_tsv=b"position\treactivity\n1\t0.05\n2\t0.5\n3\t1.75\n",
        pae_json=json.dumps(pae).encode(),
    )
    copies = np.concatenate([trna.coordinates + [60 * k, 0, 0] for k in range(10)])
    others = {
        "long": Structure.from_chains((trna.sequence * 10,), copies),
        "halves": Structure.from_chains((trna.sequence[:34], trna.sequence[34:]), trna.coordinates),
    }
    for name, model in others.items():
        study.add(name, models=[model])
    study.add(MARKUP)
    study.add("lost")
    url = study.publish(Outcome(Row("c", "c", 0), "failed", MARKUP)).as_uri()
    study.view_file("lost").unlink()
    return url


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    """An index of ten thousand targets, and their outcomes."""
    chance, outcomes = random.Random(0), []
    for k in range(10_000):
        row = Row(f"t{k}", f"t{k}", chance.randrange(10, 2000))
        if k % 50:
            scores = {"tm": chance.random() if k % 3 else np.nan}
            outcomes.append(Outcome(row, "ok", "", round(chance.random(), 4), scores))
        else:
            message = f"x.fa, line {k}: '{k}' is no nucleotide" if k % 200 else "fold: no memory"
            outcomes.append(Outcome(row, "failed", message))
    results = ResultFolder(tmp_path_factory.mktemp("many"))
    publish_report(results, outcomes)
    return report_path(results).as_uri(), outcomes


def opened(tab, url, folder, width=1000, height=800):
    """Go to a target by way of the index, with every control as it starts."""
    tab.set_viewport_size({"width": width, "height": height})
    tab.goto(f"{url}#")
    tab.locator("#index").wait_for()
    tab.evaluate("for (const menu of document.querySelectorAll('select')) menu.selectedIndex = 0")
    tab.click(f'a[href="#{folder}"]')
    tab.locator("#panels").wait_for()
    tab.wait_for_selector(IDLE)
    return tab


@pytest.fixture
def view(tab, site):
    return lambda folder: opened(tab, site, folder)


@pytest.fixture
def view_3d(webgl_tab, site):
    """In a narrow window, since drawing in software costs by the pixel."""
    return lambda folder: opened(webgl_tab, site, folder, 380, 1500)


def column(tab, number):
    return tab.locator(f"#targets td:nth-child({number})").all_text_contents()


def records(tab, card):
    """A table's rows, by heading."""
    header, *rows = tab.locator(f"{card} tr").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    )
    return [dict(zip(header, row, strict=True)) for row in rows]


def header_scores(tab):
    names, values = (tab.locator(f"#scores {tag}").all_text_contents() for tag in ("dt", "dd"))
    return dict(zip(names, map(float, values), strict=True))


@pytest.fixture
def saved(browser, downloads):
    """Gives the name and the content of the file that a click saves."""

    def in_chromium(control):
        with control.page.expect_download() as download:
            control.click()
        return download.value.suggested_filename, download.value.path().read_bytes()

    def in_firefox(control):
        """It tells Playwright of no download, and writes each under its name when it is whole."""
        before = set(downloads.iterdir())
        control.click()
        for _ in range(900):
            control.page.wait_for_timeout(200)
            new = list(set(downloads.iterdir()) - before)
            if len(new) == 1 and new[0].suffix != ".part" and new[0].stat().st_size:
                return new[0].name, new[0].read_bytes()
        pytest.fail("nothing was saved")

    return in_firefox if browser.browser_type.name == "firefox" else in_chromium


def colours(png):
    """Where a picture has each colour."""
    red, green, blue = imread(io.BytesIO(png))[..., :3].transpose(2, 0, 1)
    return {
        "blue": (blue > green + 0.2) & (red < green),
        "orange": (red > green + 0.2) & (green > blue),
        "grey": (abs(red - blue) < 0.1) & (abs(red - green) < 0.1) & (red < 0.7),
        "green": (green > red + 0.15) & (green > blue),
        "pink": (red > green + 0.4) & (blue > green + 0.2),
    }


def stage(tab):
    """The colours of the 3D view, once it has drawn what was last asked for."""
    tab.wait_for_selector(IDLE)
    assert tab.text_content("#viewer-note") == ""
    tab.evaluate("""async () => {
        const { plugin, layers } = page.structure.viewer;
        do await new Promise(requestAnimationFrame);
        while (plugin.canvas3d.reprCount.value !== layers.size);
        await new Promise(requestAnimationFrame);
    }""")
    return colours(tab.screenshot(clip=tab.locator("#stage").bounding_box()))


def camera(tab):
    tab.wait_for_selector(IDLE)
    state = tab.evaluate("page.structure.viewer.plugin.canvas3d.camera.getSnapshot()")
    return np.array([state["position"], state["target"], state["up"]])


def test_the_index_sorts_and_filters_ten_thousand_targets(many, tab):
    url, outcomes = many
    tab.goto(url)
    assert column(tab, 1) == [f"t{k}" for k in range(100)]
    assert tab.locator("#causes b").all_text_contents() == ["150", "50"]

    tab.get_by_role("button", name="Confidence", exact=True).click()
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


def test_the_address_keeps_the_filters_the_order_and_the_page(many, tab):
    tab.goto(f"{many[0]}#")
    tab.fill("#search", "t1")
    tab.locator("#surest").press_sequentially("0.25")
    tab.get_by_role("button", name="Length", exact=True).click()
    tab.get_by_label("Later rows").click()
    before = column(tab, 1)
    tab.reload()
    assert column(tab, 1) == before and tab.text_content("#count").startswith("101–200")
    assert (tab.input_value("#search"), tab.input_value("#surest")) == ("t1", "0.25")
    assert tab.text_content("th[aria-sort=descending]") == "Length"

    tab.get_by_role("button", name="fold: no memory").click()
    tab.reload()
    assert tab.text_content("#count") == "1–50 of 50" and tab.input_value("#search") == ""
    tab.get_by_role("button", name="Clear filters").click()
    assert tab.text_content("#count") == "1–100 of 10,000"
    tab.goto(f"{many[0]}#?page=999&sort=no&status=what&longest=x")
    expect(tab.locator("#count")).to_have_text("9,901–10,000 of 10,000")


def test_the_filters_outlast_a_visit_to_a_target(site, tab):
    tab.goto(f"{site}#")
    tab.fill("#search", "a")
    tab.select_option("#status", "ok")
    tab.get_by_role("button", name="Target", exact=True).click()
    rows = [MARKUP, "halves", "trna"]
    assert column(tab, 1) == rows
    for back in (tab.go_back, tab.get_by_text("All targets").click):
        tab.get_by_role("link", name="halves").click()
        tab.reload()
        assert tab.get_attribute("#next", "href").startswith("#trna?")
        back()
        tab.locator("#index").wait_for()
        assert column(tab, 1) == rows and tab.input_value("#search") == "a"


def test_a_sentence_and_a_scale_say_how_far_to_trust_a_model(view):
    tab = view("trna")
    assert tab.text_content("#trust strong") == "The overall fold is probably right."
    assert "confidence of 0.75 is the TM-score" in tab.text_content("#trust p")
    scale, mark = (tab.locator(part).bounding_box() for part in (".scale", ".scale b"))
    place = (mark["x"] + mark["width"] / 2 - scale["x"]) / scale["width"]
    assert place == pytest.approx(0.75, abs=0.01)
    assert "confidence" not in tab.text_content("#structure").lower()


def test_each_models_verdict_is_said_and_the_index_filters_by_it(study, tab):
    models = b"rank\tconfidence\tverdict\n1\t0.75\thelices\n2\t0.5\thelices\n3\t0.31\tguess"
    study.add("a", columns={"verdict": "helices"}, models_tsv=models)
    study.add("b", columns={"verdict": "fold", "interface_confidence": 0.25})
    opened(tab, study.publish().as_uri(), "a")
    assert tab.text_content("#trust strong").startswith("Trust the base pairs, but not how")
    tab.select_option("#model", "model 3")
    assert tab.text_content("#trust strong").startswith("This model is a guess")
    tab.click("#all")
    tab.select_option("#verdict", "fold")
    tab.reload()
    (row,) = records(tab, "#targets")
    assert (row["Target"], row["Verdict"], row["Interface"]) == ("b", "fold", "0.25")


def test_a_variant_has_its_reference_over_it_and_its_mutation_marked(study, tab):
    trna = study.first
    assert trna.sequence[73] == "C"
    mutant = Structure.from_chains(
        (f"{trna.sequence[:73]}U{trna.sequence[74:]}",), trna.coordinates
    )
    study.add("wild")
    study.add("variant", models=[mutant], reference="wild")
    opened(tab, study.publish().as_uri(), "variant")
    assert tab.get_by_label("reference wild").is_checked()
    tab.select_option("#colour", "mutations")
    changed = tab.locator('#secondary circle[fill="#d7191c"]')
    assert changed.evaluate_all("dots => dots.map(dot => +dot.dataset.residue)") == [73]


def test_the_header_has_the_scores_of_the_model_shown(view, shared_study):
    tab = view("trna")
    assert header_scores(tab)["TM-score"] == 1
    tab.select_option("#model", "model 3")
    model = read_structure(shared_study.results.predictions / "trna" / "model_3.pdb")
    true, shown = score(model, read_structure(shared_study.native)), header_scores(tab)
    assert shown["Confidence of model 3"] == 0.31 and "0.31" in tab.text_content("#trust")
    assert shown["TM-score"] == round(true["tm"], 3) < 0.95
    assert shown["RMSD (Å)"] == round(true["rmsd"], 1)


def test_models_and_templates_give_one_account(view):
    tab = view("trna")
    assert [row["Templates"] for row in records(tab, "#models")] == ["1ehz_A", "none", "1ehz_A"]
    assert [list(row.values()) for row in records(tab, "#templates")] == [
        ["1ehz_A", "1, 3", "0.8"],
        ["4tna_A", "none", "0.61"],
    ]


def test_residues_that_the_native_lacks_are_unresolved_and_not_unpaired(view):
    tab, lacking = view("trna"), [0, 1, 30, 31, 32, 33]
    lines = dict(line.rsplit(None, 1) for line in tab.text_content("#brackets").splitlines())
    assert lines["Model 1"] == CLOVERLEAF
    assert [i for i, mark in enumerate(lines["Native"]) if mark == "-"] == lacking
    hollow = tab.locator(".unresolved").evaluate_all("dots => dots.map(d => +d.dataset.residue)")
    assert hollow == lacking
    tab.select_option("#layout", "arcs")
    assert "19 pairs in both3 cannot be checked◌ 6 unresolved" in tab.text_content("#pairs")


def test_the_whole_table_of_restraints_is_in_sight(view):
    tab = view("trna")
    rows = records(tab, "#restraints")
    assert len(rows) == RESTRAINTS and (rows[0]["Met"], rows[0]["Note"]) == ("✗ no", MARKUP)
    assert f"{RESTRAINTS - 1} of {RESTRAINTS} met" in tab.text_content("#restraints h2")
    hidden = "box => [box.scrollWidth - box.clientWidth, box.scrollHeight - box.clientHeight]"
    assert tab.locator("#restraints .scroll").evaluate(hidden) == [0, 0]


def test_a_long_diagram_zooms_has_numbers_and_copies_its_pairs(view):
    tab = view("long")

    def texts():
        return tab.locator("#secondary text").all_text_contents()

    assert "600" in texts() and "G" not in texts()
    small = tab.locator("#secondary circle").first.bounding_box()["width"]
    for _ in range(4):
        tab.get_by_label("Zoom in").click()
    assert tab.locator("#secondary circle").first.bounding_box()["width"] > 4 * small
    assert "610" in texts() and sum(text in "ACGU" for text in texts()) == 760
    tab.get_by_role("button", name="Copy dot-bracket").click()
    tab.get_by_text("Copied.").wait_for()
    tab.click("#all")
    tab.press("#search", "Control+v")
    expect(tab.locator("#search")).to_have_value(CLOVERLEAF * 10)


def test_two_chains_are_named_and_parted(view):
    tab = view("halves")
    assert {"A 5′", "B 5′"} <= set(tab.locator("#secondary text").all_text_contents())
    assert f"{CLOVERLEAF[:34]}&{CLOVERLEAF[34:]}" in tab.text_content("#brackets")


def test_the_mmcif_link_downloads_the_published_file(view, shared_study, saved):
    tab, folder = view("trna"), shared_study.results.predictions / "trna"
    name, content = saved(tab.get_by_role("link", name="mmCIF").nth(1))
    assert (name, content) == ("trna_model_2.cif", (folder / "model_2.cif").read_bytes())
    assert tab.url.endswith("#trna")
    link = tab.get_by_role("link", name="PDB").first.evaluate("link => link.href")
    assert link == (folder / "model_1.pdb").as_uri()


def test_the_diagram_is_saved_as_svg(view, shared_study, saved):
    tab = view("trna")
    name, content = saved(tab.get_by_role("button", name="Save SVG"))
    picture = ElementTree.fromstring(content)
    texts = "".join(text.text for text in picture.findall("{*}text"))
    assert name == "trna_model_1_pairs.svg" and texts.startswith(shared_study.first.sequence)
    fills = [dot.get("fill") for dot in picture.findall("{*}circle")]
    assert (fills[10], fills[50]) == ("#0053d6", "#ff7d45")


@pytest.mark.parametrize("folder", ["", "trna"])
def test_a_phone_and_a_keyboard_reach_every_control(view, folder):
    tab = view("trna")
    if not folder:
        tab.click("#all")
    tab.set_viewport_size({"width": 340, "height": 640})
    controls = tab.locator("main:visible").locator(
        ":is(a[href], button:enabled, select, input, .scroll, #stage, #sheet, #map):visible"
    )
    beyond = """controls => controls.filter(control => !control.closest("table")
        && control.getBoundingClientRect().right > innerWidth).map(control => control.outerHTML)"""
    assert controls.evaluate_all(beyond) == []
    assert tab.evaluate("document.documentElement.scrollWidth") <= 340
    assert controls.count() > 15
    controls.first.focus()
    tab.evaluate("""() => {
        window.reached = new Set([document.activeElement]);
        onkeyup = () => reached.add(document.activeElement);
    }""")
    for _ in range(controls.count() - 1):
        tab.keyboard.press("Tab")
    assert controls.evaluate_all("all => all.filter(one => !reached.has(one)).length") == 0


def test_the_diagram_and_the_maps_are_read_by_pointer_and_by_keyboard(view, shared_study):
    tab, model = view("trna"), shared_study.first
    for _ in range(2):
        tab.press("#sheet", "ArrowRight")
    assert tab.text_content("#pointed") == (
        "Model 1: C2, predicted lDDT 95, reactivity 0.50, unresolved in the native"
    )
    tab.select_option("#mapped", "expected error (PAE)")
    for _ in range(9):
        tab.press("#map", "ArrowDown")
    assert tab.text_content("#cell") == "G10–G1: expected error 2.0 Å"

    cell = tab.locator("#map").bounding_box()["width"] / len(model)
    tab.select_option("#mapped", "distances and predicted contacts")
    tab.hover("#map", position={"x": 40.5 * cell, "y": 10.5 * cell})
    names, readings = tab.text_content("#cell").split(": ")
    assert names == f"{model.sequence[10]}11–{model.sequence[40]}41"
    distance = np.linalg.norm(np.subtract(*model.atom("C1'")[[10, 40]]))
    assert float(readings.split()[2]) == pytest.approx(distance, abs=0.15)
    assert readings.endswith("predicted contacts 90%")


def test_a_users_text_stays_text_and_what_is_missing_is_named(view, shared_study):
    tab = view(shared_study.rows[MARKUP].folder)
    assert "WebGL" in tab.text_content("#viewer-note") and tab.text_content("#name") == MARKUP
    assert records(tab, "#targets")[-1]["Message"] == MARKUP and tab.locator("img").count() == 0
    assert "O3'-P links of a wrong length" in tab.text_content("#checks")
    tab.click("#next")
    tab.get_by_text("targets/lost.js is missing").wait_for()
    assert not tab.is_visible("#panels")


def test_3d_shows_local_accuracy_and_overlays_and_names_a_residue(view_3d):
    tab = view_3d("trna")
    first = stage(tab)
    assert min(first["blue"].mean(), first["orange"].mean()) > 0.01 > 100 * first["green"].mean()
    tab.get_by_label("native", exact=True).uncheck()
    tab.get_by_label("model 2", exact=True).check()
    second = stage(tab)
    assert second["green"].mean() > 0.003 and first["grey"].mean() > second["grey"].mean() + 0.002

    y, x = np.unravel_index(distance_transform_edt(second["blue"]).argmax(), second["blue"].shape)
    tab.hover("#stage", position={"x": int(x), "y": int(y)})
    tab.get_by_text("predicted lDDT 95").wait_for()
    assert int(tab.get_attribute("#secondary .pointed", "data-residue")) < 40


def test_the_camera_stays_as_the_user_turned_it(view_3d):
    tab = view_3d("trna")
    first = camera(tab)
    for key in ("ArrowRight", "ArrowDown", "+"):
        tab.press("#stage", key)
    turned = camera(tab)
    assert (abs(turned - first)[0] > 5).all()
    tab.get_by_label("model 2", exact=True).check()
    tab.select_option("#model", "model 3")
    stage(tab)
    assert camera(tab) == pytest.approx(turned, abs=1e-3)
    tab.get_by_role("button", name="Reset view").click()
    assert camera(tab)[2] == pytest.approx([0, 1, 0])


def test_a_residue_pointed_at_in_the_diagram_stands_out_in_3d(view_3d):
    tab = view_3d("halves")
    tab.mouse.move(0, 0)
    assert not stage(tab)["pink"].any()
    dot = tab.locator('[data-residue="75"]').bounding_box()
    tab.mouse.move(dot["x"] + dot["width"] / 2, dot["y"] + dot["height"] / 2)
    assert stage(tab)["pink"].sum() > 800 and tab.text_content("#rings") == "B/A42"
    ring, frame = (tab.locator(part).bounding_box() for part in ("#rings div", "#stage"))
    tab.evaluate("byId('rings').replaceChildren()")
    y, x = np.mean(np.nonzero(stage(tab)["pink"]), axis=1)
    assert 0 < frame["x"] + x - ring["x"] < ring["width"]
    assert 0 < frame["y"] + y - ring["y"] < ring["height"]


def test_reactivities_colour_the_diagram_and_the_saved_3d_picture(view_3d, saved):
    tab = view_3d("trna")
    tab.select_option("#colour", "reactivity")
    fills = tab.locator("#secondary circle").evaluate_all(
        "dots => dots.slice(0, 4).map(d => d.getAttribute('stroke') ?? d.getAttribute('fill'))"
    )
    assert fills == ["#3c4554", "#fdae3b", "#d7191c", "#dcdfe4"]
    name, content = saved(tab.get_by_role("button", name="Save PNG"))
    picture, side = imread(io.BytesIO(content)), tab.locator("#stage").bounding_box()["width"]
    assert name == "trna_model_1.png" and picture.shape[1] == 3 * side
    assert (picture[..., 0] > picture[..., 1] + 0.4).sum() > 100
    assert not colours(content)["blue"].any()


def test_any_pairs_are_written_and_drawn_faithfully(view):
    tab = view("trna")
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
