"""Extraction does what is pending and no more, and says so when it has no encoder."""

import os
import shutil

import pytest

from cmem import Memory, Settings
from cmem.extract import pipeline
from cmem.text.encoder.catalogue import ENGLISH, MODEL_FILES, MULTILINGUAL
from cmem.text.encoder.preparation import download
from tests.support import chat, cited, run_cmem

LINES = ["I live in Leeds", "The allotment floods every winter", "I've moved to York", "Prawns give me hives"]


def test_only_what_is_pending_is_read(memory):
    messages = chat(["I live in Leeds", "Noted.", "I keep bees"], "我对花生过敏")
    memory.add(messages[:2])
    assert memory.extract().messages == 2
    memory.add(messages)
    report = memory.extract()
    assert (report.messages, report.sessions) == (2, 2)
    assert memory.extract().messages == 0


def test_one_user_can_be_extracted_alone(memory):
    for user in ("ann", "bob"):
        memory.add(chat(*LINES), user=user)
    memory.extract("ann")
    assert memory.facts("ann")
    assert memory.facts("bob") == []


def test_a_run_that_stops_before_its_conclusions_is_finished_by_the_next(memory, monkeypatch):
    memory.add(chat(*LINES))
    with monkeypatch.context() as broken:
        broken.setattr(pipeline, "settle", lambda *arguments: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            memory.extract()
    assert memory.profile_history() == []
    assert memory.extract().messages == 1
    assert len(memory.profile_history()) == 1


def test_without_the_model_words_still_work_and_the_rest_stays_pending(memory, tmp_path):
    memory.add(chat(*LINES))
    offline = {**os.environ, "HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path), "CMEM_CACHE": str(tmp_path)}
    assert "CMEM_ENCODER" in run_cmem("extract", env=offline, status=3).stderr
    done = run_cmem("recall", "allotment", env=offline)
    assert "floods" in done.stdout
    assert "words alone" in done.stderr
    assert memory.extract().messages == len(LINES)


def test_another_encoders_vectors_are_never_used_and_extract_replaces_them(memory):
    memory.add(chat(*LINES))
    memory.extract()
    with Memory(settings=Settings(encoder=str(download(MULTILINGUAL)))) as other:
        before = other.recall("Am I allergic to shrimp?")
        assert (before.items, len(before.warnings)) == ((), 1)
        other.extract()
        after = other.recall("Am I allergic to shrimp?")
    assert (cited(after)[0], after.warnings) == ("m4", ())


def test_a_model_that_cmem_does_not_know_serves_from_a_folder(tmp_path, monkeypatch):
    from safetensors.numpy import load_file, save_file

    source, folder = download(ENGLISH), tmp_path / "model"
    folder.mkdir()
    for name in MODEL_FILES:
        shutil.copyfile(source / name, folder / name)
    save_file(load_file(source / "model.safetensors"), folder / "model.safetensors", {"saved": "again"})
    monkeypatch.setenv("CMEM_CACHE", str(tmp_path / "cache"))
    with Memory(settings=Settings(encoder=str(folder))) as memory:
        memory.add(chat(*LINES))
        assert memory.extract().failures == []
        assert cited(memory.recall("Am I allergic to shrimp?"))[0] == "m4"


def test_a_folder_without_a_model_is_explained_and_words_still_work(tmp_path):
    with Memory(settings=Settings(encoder=str(tmp_path))) as memory:
        memory.add(chat(*LINES))
        assert "model.safetensors" in memory.extract().failures[0]
        result = memory.recall("allotment")
    assert cited(result) == ["m2"]
    assert any("model.safetensors" in warning for warning in result.warnings)
