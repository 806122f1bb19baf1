"""`drfold contacts`, alignments, and the search for homologues."""

import os
import random
import shutil

import numpy as np
import pytest

QUERY = "GGCAGAUCUGAGCCUGGGAGCUCUCUGCC"
PAIRS = ((1, 27), (2, 26), (3, 25), (10, 21), (11, 20))


def homologues(count):
    """Relatives whose pairs covary."""
    rng = random.Random(0)
    for index in range(count):
        letters = list(QUERY)
        for i, j in rng.sample(PAIRS, 2):
            letters[i], letters[j] = rng.choice(["AU", "UA", "GC", "CG"])
        for i in rng.sample([6, 7, 8, 14, 15, 16], 2):
            letters[i] = rng.choice("ACGU")
        yield f">h{index}\n{''.join(letters)}\n"


def contact_map(project, folder):
    return np.load(project.folder / "out" / "predictions" / folder / "contacts.npy")


def test_contacts_alone_and_then_models_in_one_folder(project):
    (project.folder / "deep.a3m").write_text(f">query\n{QUERY}\n" + "".join(homologues(200)))
    (project.folder / "lone.a3m").write_text(f">query\n{QUERY}\n")
    rows = [f"single,{QUERY}", f"deep,{QUERY},deep.a3m", f"lone,{QUERY},lone.a3m"]
    sheet = project.folder / "sheet.csv"
    sheet.write_text("\n".join(["id,sequence,msa", *rows, "other,AAAAAAAA,deep.a3m"]))
    project.run(project.command("contacts", "sheet.csv", "-o", "out"), expect=1)
    single, deep, lone, other = project.table()
    assert [row["status"] for row in (single, deep, lone, other)] == ["ok"] * 3 + ["failed"]
    assert "single-sequence mode" in lone["message"] and not deep["message"]
    assert "deep.a3m" in other["message"]
    names = {path.name for path in project.folder.glob("out/predictions/single/*")}
    assert names == {"contacts.npy", "contacts.rr", "contacts.png"}
    maps = {name: contact_map(project, name) for name in ("single", "deep", "lone")}
    assert (maps["single"] == maps["lone"]).all() and (maps["single"] != maps["deep"]).any()
    assert (maps["deep"] == maps["deep"].T).all() and 0 <= maps["deep"].min() < 0.5
    assert "3 ok, 1 failed" in project.run(project.command("status", "out")).stdout

    before = project.published()
    sheet.write_text("\n".join(["id,sequence,msa", *rows]))
    project.predict()
    after = project.published()
    assert all(after[name] == before[name] for name in before if "contacts" in name)
    models = [after[f"predictions/{name}/model_1.pdb"] for name in maps]
    assert models[0] == models[2] != models[1]

    summary = project.table()
    sheet.write_text("\n".join(["id,sequence", *(f"{name},{QUERY}" for name in maps)]))
    project.run(project.command("contacts", "sheet.csv", "-o", "out"))
    assert project.table() == summary and summary[0]["confidence"]
    assert project.published()["predictions/deep/model_1.pdb"] == models[1]
    assert (project.folder / "out/report/index.html").exists()
    assert (project.folder / "out/contacts_summary.tsv").read_text().count("\tok\t") == 3


@pytest.mark.skipif(
    not (shutil.which("cmsearch") or os.environ.get("CI")), reason="needs BLAST and Infernal"
)
def test_homologues_come_from_the_users_database(project):
    (project.folder / "my database.fa").write_text("".join(homologues(60)))
    (project.folder / "sheet.csv").write_text(f"id,sequence\nfound,{QUERY}\nshort,GGCACUUCGGUGCC")
    project.run(
        project.command("contacts", "sheet.csv", "-o", "out", "--database", "my database.fa")
    )
    found, short = project.table()
    assert not found["message"] and "single-sequence mode" in short["message"]
    assert (project.folder / "out/predictions/found/homologues.a3m").read_text().count(">") > 20
