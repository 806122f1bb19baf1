import datetime
import re
from pathlib import Path

import jsonschema
import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from drfold_lib.errors import InputError
from drfold_lib.folding.coarse import CoarseModel
from drfold_lib.pipeline import WORKFLOW
from drfold_lib.pipeline import settings as settings_module
from drfold_lib.pipeline.configuration import load_settings, schema_text
from drfold_lib.pipeline.planning.inputs import read_inputs
from drfold_lib.pipeline.results.store import DamagedEntryError, Store, pack, unpack
from drfold_lib.pipeline.settings import Settings


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("settings") / "settings.yaml"

    def load(text, **overrides):
        path.write_bytes(text.encode())
        return load_settings(path, {"targets": "t.fa", "output": "out"} | overrides)

    return load


def test_the_command_line_wins_over_the_file(load):
    text = "\ufeffmodels: 2\r\nseed: 3\r\nlibrary: lib\r\nmax_template_date: 2020-02-01\r\n"
    chosen = load(text + "fold:\r\n  steps: 9\r\n", models=4)
    assert (chosen.models, chosen.seed, chosen.fold.steps) == (4, 3, 9)
    assert chosen.max_template_date == datetime.date(2020, 2, 1)


def test_a_set_of_weights_is_named_and_files_overrule_it(load, monkeypatch):
    monkeypatch.setattr(settings_module, "shipped_weights", lambda name: (Path(name),))
    assert load("").e2e_weights == (Path("latest"),)
    chosen = load("weights: 2020\ne2e_weights: /mine")
    assert (chosen.e2e_weights, chosen.geometry_weights) == ((Path("/mine"),), (Path("2020"),))


def test_a_tilde_before_no_users_name_is_part_of_the_path(load):
    assert load("library: ~no-such-user/x").library == Path.cwd() / "~no-such-user/x"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 1\nmodles: 2", "line 2: unknown setting 'modles'; did you mean 'models'"),
        ("fold:\n  step: 2", "line 2: unknown setting 'fold.step'; did you mean 'fold.steps'"),
        ("models: 0", "line 1: models is 0"),
        ("models: yes", "line 1: models is True"),
        ("models: 1\nmodels: 2", "line 2: models is set twice"),
        ("fold:\n  steps: -1", "steps must be zero or more"),
        ("fold:\n\tsteps: 1", "line 2: .*no tabs"),
        ("metrics: [tn]", "no metric is named 'tn'"),
        ("library: x\nmax_template_date: 01/02/2020", "line 2: .*YYYY-MM-DD"),
        ("max_template_date: 2020-01-01", "needs a library"),
        ("e2e_weights: []", "line 1: e2e_weights"),
        ("weights: 2021", "line 1: weights is .*'latest' or '2020'"),
        ("models=3", "name: value"),
    ],
)
def test_a_bad_setting_is_refused_with_its_line(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


@settings(derandomize=True, deadline=None, database=None)
@given(st.sampled_from(list(Settings.model_fields)), st.text("1-.: \n[]{}a~*&!"))
def test_any_value_is_taken_or_refused_in_one_line(load, name, value):
    try:
        assert isinstance(load(f"{name}: {value}"), Settings)
    except InputError as error:
        assert "settings.yaml" in str(error) and "\n" not in str(error)


def test_the_schema_is_current_and_judges_as_we_do():
    text = (WORKFLOW / "workflow/schemas/config.schema.yaml").read_text()
    assert text == schema_text(), "run: drfold schema > workflow/schemas/config.schema.yaml"
    validator = jsonschema.Draft202012Validator(yaml.safe_load(text))
    assert validator.is_valid(yaml.safe_load((WORKFLOW / "config/config.yaml").read_text()))
    assert validator.is_valid({"weights": 2020})
    assert not validator.is_valid({"modles": 2})
    assert not validator.is_valid({"fold": {"step": 2}})


def test_the_manual_lists_every_setting():
    listed = set(re.findall(r"^\| `(\w+)` \|", (WORKFLOW / "docs/settings.md").read_text(), re.M))
    assert set(Settings.model_fields) <= listed


def test_the_store_returns_what_it_was_given_and_drops_what_is_damaged(tmp_path):
    models = [
        CoarseModel(
            np.full((2, 3, 3), n / 3), np.array([1, 0]), n / 7, 0.5, np.ones(2), f"start {n}"
        )
        for n in range(12)
    ]
    store = Store(tmp_path)
    store.write("fold", "abc", pack(models))
    np.testing.assert_equal(
        list(map(vars, unpack(CoarseModel, store.read("fold", "abc")))), list(map(vars, models))
    )
    (path,) = tmp_path.glob("fold/*/*")
    path.write_bytes(path.read_bytes().replace(np.ones(2).tobytes(), np.zeros(2).tobytes()))
    with pytest.raises(DamagedEntryError):
        store.read("fold", "abc")
    assert not store.has("fold", "abc")


def test_no_changed_byte_of_a_stored_result_goes_unnoticed(tmp_path):
    store, arrays = Store(tmp_path), {"a": np.arange(3.0), "b": np.array("text")}
    store.write("fold", "abc", arrays)
    (path,) = tmp_path.glob("fold/*/*")
    whole = path.read_bytes()
    for place in range(len(whole)):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        try:
            np.testing.assert_equal(store.read("fold", "abc"), arrays)
        except DamagedEntryError as error:
            assert str(path) in str(error) and not path.exists()
    path.with_stem("abd").write_bytes(whole)
    with pytest.raises(DamagedEntryError):
        store.read("fold", "abd")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda whole: whole[:-9], "not a whole weights file"),
        (lambda whole: b"", "not a whole weights file"),
        (lambda whole: whole[:-9] + bytes([whole[-9] ^ 1]) + whole[-8:], "fails its checksum"),
    ],
)
def test_damaged_weights_stop_a_run_before_it_starts(tmp_path, damage, cause):
    from drfold_lib.networks.weights import load_weights, save_weights

    path = tmp_path / "mine.safetensors"
    (tmp_path / "t.fa").write_text(">a\nGGGAAACCC")
    chosen = Settings(targets=tmp_path / "t.fa", output=tmp_path / "out", e2e_weights=path)
    save_weights(load_weights(chosen.geometry_weights[0])[0], path, {})
    assert str(path) in read_inputs(chosen).contents
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=f"mine.safetensors: .*{cause}"):
        read_inputs(chosen)
