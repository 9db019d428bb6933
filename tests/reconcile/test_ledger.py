from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cmem.conversation import precedes
from cmem.reconcile.entities import Entities
from cmem.reconcile.ledger import Ledger
from cmem.records import Citation, Fact, Feedback, Mark, Replacement
from tests.support import START


def day(number):
    return None if number is None else START + timedelta(number)


def fact(name, value, when, **fields):
    defaults = {"kind": "fact", "entity": "user", "attribute": "home", "exclusive": True, "log": name}
    return Fact(
        user="u1",
        id=name,
        value=value,
        text=value,
        time=day(when),
        confidence=0.9,
        importance=0.5,
        extractor="local",
        citations=(Citation("s1", name, f"said {value}", name),),
        **defaults | fields,
    )


def liking(name, value, when, **fields):
    return fact(name, value, when, kind="preference", attribute="likes", exclusive=False, **fields)


def task(name, value, when, **fields):
    return fact(name, value, when, kind="task", attribute="todo", exclusive=False, **fields)


def sentence(name, value, when):
    return fact(name, value, when, attribute=None, exclusive=False)


def link(old, new):
    return Replacement(user="u1", id=old + new, old=old, new=new, confidence=0.8, extractor="local")


def verdict(target, word, when):
    return Feedback(user="u1", id=f"{target}{word}{when}", target=target, verdict=word, time=day(when))


def merge(duplicate, target):
    return Mark(user="u1", id=duplicate + target, target=duplicate, state="merged", merged_into=target)


def ids(facts):
    return "".join(each.id for each in facts)


def test_a_newer_value_supersedes_and_the_older_stay_in_history():
    facts = [fact("a", "Leeds", 0), fact("b", "York", 2), fact("c", "Hull", 4)]
    ledger = Ledger(facts)
    assert (ids(ledger.current()), ids(ledger.replaces("c")), ids(ledger.timeline("b"))) == ("c", "ba", "abc")
    assert (ledger.status("a"), ledger.replaced_by, ledger.latest("a").id) == ("superseded", {"a": "b", "b": "c"}, "c")
    assert ids(Ledger(facts, as_of=day(3)).current()) == "b"


def test_a_value_can_return():
    ledger = Ledger([fact("a", "Leeds", 0), fact("b", "York", 1), fact("c", "Leeds", 2)])
    assert (ids(ledger.current()), ids(ledger.replaces("c")), ledger.restatements("c")) == ("c", "b", [])


@pytest.mark.parametrize(
    ("first", "again"), [("五千", "5k"), ("5,000", "5000 元"), ("The Lakes", "lakes"), ("臺北", "台北")]
)
def test_a_restated_value_is_current_once(first, again):
    ledger = Ledger([fact("o", "other", 0), fact("a", first, 1), fact("b", again, 2)])
    assert (ids(ledger.current()), ledger.status("a")) == ("b", "current")
    assert (ids(ledger.restatements("b")), ids(ledger.replaces("b"))) == ("a", "o")


@pytest.mark.parametrize(
    ("first", "then", "current"),
    [("北京", "北京朝阳区", "ab"), ("$500", "500 euros", "b"), ("C++", "C#", "b"), ("iPhone 15", "iPhone 15 Pro", "b")],
)
def test_more_detail_is_no_change_but_a_near_value_is(first, then, current):
    assert ids(Ledger([fact("a", first, 0), fact("b", then, 1)]).current()) == current


def test_a_negation_flips_or_ends_only_its_own_value():
    ledger = Ledger([liking("a", "coffee", 0), liking("b", "tea", 1), liking("c", "Coffee", 2, negated=True)])
    assert (ids(ledger.current()), ledger.status("a"), ids(ledger.timeline("c"))) == ("bc", "superseded", "ac")
    assert Ledger([fact("a", "Leeds", 0), fact("b", "Leeds", 1, negated=True)]).status("a") == "retracted"
    assert Ledger([fact("a", "Leeds", 0), fact("b", "York", 1, negated=True)]).status("a") == "current"


def test_finishing_ends_the_one_task_it_names():
    report, done = task("a", "write the report", 0), task("z", "report", 2, negated=True)
    assert Ledger([report, done]).status("a") == "retracted"
    assert Ledger([report, task("b", "read Tom's report", 1), done]).replaced_by == {}


def test_undated_facts_are_ordered_only_within_their_log():
    assert ids(Ledger([fact("a", "Leeds", None), fact("b", "York", None), fact("c", "Hull", 0)]).current()) == "abc"
    assert ids(Ledger([fact("a", "Leeds", None, log="x", place=5), fact("b", "York", None, log="x")]).current()) == "a"


def test_deadlines_pass_with_the_clock_and_other_tasks_lapse_with_activity():
    ledger = Ledger([task("a", "file taxes", 0, expires=day(20)), task("b", "buy milk", 0)])
    assert ids(ledger.current(now=day(19), active=day(6))) == "ab"
    assert ids(ledger.current(now=day(90), active=day(6))) == "b"
    assert ids(ledger.current(now=day(19), active=day(8))) == "a"


def test_restating_renews_a_task_and_keeps_its_deadline():
    assert Ledger([task("a", "buy milk", 0), task("b", "buy milk", 5)]).status("a", active=day(10)) == "current"
    ledger = Ledger([task("a", "file taxes", 0, expires=day(20)), task("b", "file taxes", 1)])
    assert [ledger.status("b", day(when), day(when)) for when in (15, 21)] == ["current", "expired"]


def test_a_finished_task_lapses_but_what_was_never_a_task_does_not():
    done = [task("b", "buy milk", 1, negated=True), task("c", "read Dune", 1, negated=True)]
    assert ids(Ledger([task("a", "buy milk", 0), *done]).current(active=day(30))) == "c"


def test_the_latest_pin_or_unpin_wins():
    facts, pin, unpin = [task("a", "buy milk", 0)], verdict("a", "pin", 1), verdict("a", "unpin", 2)
    assert Ledger(facts, feedback=[pin]).status("a", active=day(30)) == "current"
    assert Ledger(facts, feedback=[unpin, pin]).pinned == set()


def test_links_outdate_facts_without_slots_and_their_restatements():
    facts = [sentence("a", "Launch is on", 0), sentence("b", "launch is on!", 1), sentence("c", "It's off", 2)]
    ledger = Ledger(facts, [link("b", "c"), link("c", "missing"), link("c", "a")])
    assert (ledger.replaced_by, ids(ledger.timeline("a"))) == ({"a": "c", "b": "c"}, "abc")


def test_a_wrong_fact_outdates_nothing_until_it_is_said_again():
    facts = [fact("a", "Leeds", 0), fact("b", "York", 1), fact("c", "York", 2)]
    wrong = [verdict("b", "wrong", 3)]
    ledger = Ledger(facts, feedback=wrong)
    assert [ledger.status(key) for key in "abc"] == ["current", "retracted", "retracted"]
    assert ids(Ledger([*facts, fact("d", "York", 4)], feedback=wrong).current()) == "d"


def test_a_correction_takes_over_what_the_wrong_fact_had_outdated():
    facts = [sentence("a", "one", 0), sentence("b", "two", 1), sentence("c", "three", 2)]
    assert ids(Ledger(facts, [link("a", "b"), link("b", "c")], [verdict("b", "wrong", 2)]).current()) == "c"


def test_a_merge_folds_citations_and_changes_no_status():
    ledger = Ledger([sentence("a", "I keep bees", 0), sentence("b", "I have bees", 1)], marks=[merge("a", "b")])
    (kept,) = ledger.current()
    assert (kept.id, kept.time, [each.message for each in kept.citations]) == ("b", day(0), ["b", "a"])
    assert ledger.status("a") == "current"


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("网关", "網關项目", True),
        ("the Door-Lock project", "doorlock", True),
        ("Kubernetes migration", "kubernets migration", True),
        ("网关项目", "门锁项目", False),
        ("Jon Smith", "Joan Smith", False),
        ("王小明", "王小朋", False),
        ("Daniel Smith", "Daniela Smith", False),
        ("phase 1", "phase 2", False),
        ("user", "the user project", False),
    ],
)
def test_which_names_are_one_entity(one, other, same):
    facts = [fact("a", "5k", 0, entity=one, kind="project"), fact("b", "3k", 1, entity=other, kind="project")]
    assert ids(Ledger(facts).current()) == ("b" if same else "ab")


def test_people_are_one_only_by_a_nickname_of_their_own():
    facts = [
        fact(name, nickname, 0, entity=name, attribute="alias")
        for name, nickname in [("Elizabeth", "Lizzie"), ("Kristin", "宝宝"), ("Kristian", "宝宝")]
    ]
    entities = Entities(facts)
    assert (entities.names("lizzie"), entities.names("Kristin")) == (["Elizabeth", "Lizzie"], ["Kristin"])


NAMES = st.sampled_from("abcdefghij")
WHEN = st.integers(0, 4)
FIELDS = st.fixed_dictionaries(
    {
        "value": st.sampled_from(["Leeds", "York", "York Road", "5k", "$5000", "5000元"]),
        "when": st.none() | WHEN,
        "entity": st.sampled_from(["网关", "网关项目"]),
        "attribute": st.sampled_from(["home", "home", None]),
        "kind": st.sampled_from(["project", "task"]),
        "exclusive": st.booleans(),
        "negated": st.booleans(),
        "log": st.sampled_from("xy"),
        "place": st.integers(0, 3),
    }
)
RECORDS = st.tuples(
    st.dictionaries(NAMES, FIELDS, min_size=4).map(lambda rows: [fact(key, **row) for key, row in rows.items()]),
    st.lists(st.builds(link, NAMES, NAMES), max_size=8),
    st.lists(st.builds(verdict, NAMES, st.sampled_from(["wrong", "pin", "unpin"]), WHEN), max_size=3),
    st.lists(st.builds(merge, NAMES, NAMES), max_size=4),
)


def state(ledger):
    views = (ledger.status, ledger.replaces, ledger.timeline, ledger.restatements, ledger.latest)
    each_fact = {key: [view(key) for view in views] for key in ledger.facts}
    return ledger.replaced_by, ledger.pinned, ledger.current(day(9), day(9)), each_fact


@settings(max_examples=150)
@given(RECORDS, st.randoms(use_true_random=False))
def test_state_does_not_depend_on_order_or_repetition(records, random):
    shuffled = [random.sample(each * 2, len(each) * 2) for each in records]
    assert state(Ledger(*shuffled)) == state(Ledger(*records))


@given(RECORDS, WHEN)
def test_as_of_is_the_state_before_later_records_came(records, when):
    facts, links, verdicts, marks = records
    early = [[each for each in kind if not each.time or each.time <= day(when)] for kind in (facts, verdicts)]
    assert state(Ledger(*records, as_of=day(when))) == state(Ledger(early[0], links, early[1], marks))


@settings(max_examples=100)
@given(
    st.lists(st.tuples(st.sampled_from(["Leeds", "York", "Hull"]), WHEN, st.sampled_from("xy")), max_size=8),
    st.booleans(),
)
def test_a_value_is_outdated_just_when_another_is_known_to_follow(rows, dated):
    facts = [
        fact(str(place), value, when if dated else None, log=log, place=place)
        for place, (value, when, log) in enumerate(rows)
    ]
    outdated = {old.id for old in facts for new in facts if old.value != new.value and precedes(old, new)}
    assert Ledger(facts).replaced_by.keys() == outdated
