import json
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from saved_models import EXPRESSION, FOLDER, PATIENTS, Y, fitted, predictions
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from prognosig import (
    BalancedForest,
    FrozenScores,
    InputError,
    ResponseApplicability,
    load_model,
    save_model,
)
from prognosig.models import file_format


@pytest.fixture(scope="module")
def models():
    return fitted()


def test_a_saved_model_gives_a_lone_sample_the_result_it_had_in_the_batch(models, tmp_path):
    for name, model in models.items():
        save_model(model, tmp_path / name)
        loaded = load_model(tmp_path / name)
        assert_allclose(predictions(loaded), predictions(model), atol=1e-12, err_msg=name)
        assert_allclose(
            predictions(loaded, slice(7, 8)), predictions(model)[7:8], atol=1e-12, err_msg=name
        )
        save_model(loaded, tmp_path / name)
        assert_allclose(predictions(load_model(tmp_path / name)), predictions(model), atol=1e-12)


def test_the_files_of_every_format_still_open_with_their_results():
    files = sorted(FOLDER.glob("*/*.prognosig"))
    assert len(files) >= 14
    for file in files:
        expected = json.loads(file.with_name("expected.json").read_text())[file.stem]
        assert_allclose(
            predictions(load_model(file), slice(5)), expected, atol=1e-9, err_msg=str(file)
        )


@pytest.mark.parametrize("asked", [False, True])
def test_patients_ids_are_kept_only_when_asked_for(models, tmp_path, expression, asked):
    grade = pd.Series([1, 3] * 20, expression.index)
    graded = FrozenScores(["ggi"], options={"ggi": {"grade": grade}}).fit(expression)
    for name, model in {**models, "graded": graded}.items():
        save_model(model, tmp_path / name, keep_ids=asked)
        with zipfile.ZipFile(tmp_path / name) as archive:
            has_ids = b'"S01"' in archive.read("model.json")
        assert has_ids == (asked and name in ("neighbours", "graded"))
    assert_allclose(
        load_model(tmp_path / "graded").transform(expression), graded.transform(expression)
    )
    assert models["neighbours"].patients_[0] == "S01"


@pytest.mark.parametrize("name", ["scores", "signature", "neighbours"])
def test_a_sample_on_another_scale_or_platform_is_refused(models, name, rng):
    apply = getattr(models[name], "transform", None) or models[name].decision_function
    sample = EXPRESSION.head(1)
    for other in (sample - 8, sample + rng.normal(0, 6, sample.shape), 2**sample):
        with pytest.raises(InputError, match=r"looks unlike|unlogged"):
            apply(other)


class Trap:
    def __reduce__(self):
        return pytest.fail, ("a pickle was opened",)


def rewritten(model, path, change):
    save_model(model, path)
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, change(name, content))
    return path


def test_a_pickle_is_never_opened(models, tmp_path):
    (tmp_path / "model").write_bytes(pickle.dumps(Trap()))
    np.save(tmp_path / "trap.npy", np.array([Trap()]))
    trap = (tmp_path / "trap.npy").read_bytes()
    inside = rewritten(
        models["forest"],
        tmp_path / "inside",
        lambda name, content: trap if name == "0.npy" else content,
    )
    for path in (tmp_path / "model", inside):
        with pytest.raises(InputError, match="not a whole prognosig model"):
            load_model(path)


def test_damaged_trees_and_later_formats_are_refused(models, tmp_path):
    def fewer_predictors(name, content):
        return content.replace(b'"n_inputs": 3', b'"n_inputs": 1')

    with pytest.raises(InputError, match="trees are damaged"):
        load_model(rewritten(models["forest"], tmp_path / "a", fewer_predictors))
    with pytest.raises(InputError, match=r"format 99.*Upgrade"):
        load_model(
            rewritten(
                models["forest"],
                tmp_path / "b",
                lambda _, content: content.replace(b'{"format": 2', b'{"format": 99'),
            )
        )


def test_a_model_that_cannot_be_saved_says_so_and_keeps_the_old_file(tmp_path):
    save_model(ResponseApplicability(n_estimators=5).fit(PATIENTS, Y), tmp_path / "model")
    old = (tmp_path / "model").read_bytes()
    model = ResponseApplicability(predictability_model=KNeighborsClassifier(), random_state=0).fit(
        PATIENTS, Y
    )
    with pytest.raises(InputError, match="KNeighborsClassifier cannot be saved"):
        save_model(model, tmp_path / "model")
    assert (tmp_path / "model").read_bytes() == old


def test_a_format_1_file_saved_again_is_format_2_with_the_same_results(tmp_path):
    for file in FOLDER.glob("format1/*.prognosig"):
        old = load_model(file)
        save_model(old, tmp_path / "new")
        assert document_of(tmp_path / "new")["format"] == 2
        assert_allclose(predictions(load_model(tmp_path / "new")), predictions(old), atol=1e-12)
        assert repr(old).startswith(type(old).__name__)  # every argument is there


def document_of(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("model.json"))


def test_the_file_does_not_change_when_an_attribute_is_added_or_renamed(tmp_path, monkeypatch):
    golden = FOLDER / "format2/forest.prognosig"
    kind = file_format.KINDS["balanced_forest"]
    renamed = kind._replace(listed=kind.listed.replace("=mean_decrease_gini_", "=gini_"))
    monkeypatch.setitem(file_format.KINDS, "balanced_forest", renamed)
    model = load_model(golden)
    assert model.gini_.shape == (3,)
    model.scratch_ = object()
    save_model(model, tmp_path / "again")
    assert document_of(tmp_path / "again")["model"] == document_of(golden)["model"]


def test_an_unfitted_model_or_a_pipeline_with_a_foreign_step_is_refused(tmp_path):
    for unfitted in (BalancedForest(), FrozenScores(["ggi"]), make_pipeline(BalancedForest())):
        with pytest.raises(InputError, match="not been fitted"):
            save_model(unfitted, tmp_path / "model")
    mixed = make_pipeline(StandardScaler(), BalancedForest(5)).fit(EXPRESSION, Y)
    with pytest.raises(InputError, match="StandardScaler cannot be saved"):
        save_model(mixed, tmp_path / "model")


def test_a_format_1_hazard_ratio_gains_its_error(models):
    old, new = load_model(FOLDER / "format1/survival.prognosig"), models["survival"]
    assert old.hazard_ratio_.scale == "log"
    assert old.hazard_ratio_.error == pytest.approx(new.hazard_ratio_.error)
