import json
import pickle

import pytest

from cmem.errors import InputError
from cmem.extract.rules import Rules
from cmem.reconcile.ledger import Ledger
from tests.support import chat, stored

TOML = r"""
[fields.tier]
label = "Plan"
patterns = ['on the (?P<value>\w+) plan', '套餐是(\w+版)']

[fields.order]
many = true
patterns = ['order #(\d+)']
"""
SCHEMA = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "properties": {
        "tier": {"type": "string", "title": "Plan", "x-patterns": [r"on the (?P<value>\w+) plan", r"套餐是(\w+版)"]},
        "order": {"type": "array", "items": {"type": "string"}, "x-patterns": [r"order #(\d+)"]},
    },
}


def rules_from(folder, content, name="fields.toml"):
    (folder / name).write_text(content, encoding="utf-8")
    return pickle.loads(pickle.dumps(Rules.load(str(folder / name))))


def read(rules, *texts):
    messages = stored(chat(*texts))
    return rules.read(messages, {message.key for message in messages})


@pytest.mark.parametrize(
    ("content", "name"), [(TOML, "f.toml"), ("\ufeff" + TOML, "f.toml"), (json.dumps(SCHEMA), "f.json")]
)
def test_fields_hold_one_value_or_many(tmp_path, content, name):
    rules = rules_from(tmp_path, content, name)
    reading = read(
        rules, "We're on the Basic plan, see Order #12", "Order #13 too", "套餐是專業版", "Am I on the Pro plan?"
    )
    assert [fact.text for fact in Ledger(reading.facts).current()] == ["order: 12", "order: 13", "Plan：專業版"]
    assert [rejection.reason for rejection in reading.rejections] == ["question"]


def test_a_field_without_patterns_is_read_by_its_name_and_only_once(tmp_path):
    (fact,) = read(rules_from(tmp_path, "[fields.shoe_size]"), "By the way, my shoe size is 42.5.").facts
    assert (fact.attribute, fact.value, fact.rule) == ("shoe_size", "42.5", "field.shoe_size")


def test_a_stalling_pattern_is_reported_and_the_rest_is_read(tmp_path):
    rules = rules_from(tmp_path, "[fields.slow]\npatterns = ['(a|aa)+$']")
    reading = read(rules, f"I live in Leeds. {'a' * 70}!")
    assert [fact.value for fact in reading.facts] == ["Leeds"]
    assert [rejection.reason for rejection in reading.rejections] == ["pattern of slow timed out"]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [("[fields.a]\npatterns = ['(']", "field 'a'"), ("[fields.a]\nmanny = true", "manny"), ("[a", "fields.toml")],
)
def test_a_bad_file_is_refused_clearly(tmp_path, content, complaint):
    with pytest.raises(InputError, match=complaint):
        rules_from(tmp_path, content)
