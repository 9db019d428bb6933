import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from cmem.errors import InputError
from cmem.records import Fact, Message, ProfileVersion, Summary
from tests.support import START
from tests.transfer.dumps import CLAUDE_MEM, KEY, MCP, MEM0, MEM0_MARKDOWN, as_document, as_lines, memory_of
from tests.transfer.stores import exported, forget_fact, held, learn, lines_of, sessions, statuses, take

DUMPS = {"mem0": as_document(MEM0), "mcp-memory": as_lines(MCP), "claude-mem": as_document(CLAUDE_MEM)}


def texts(memory, user="u1"):
    return {fact.text for fact in held(memory, Fact, user)}


@pytest.mark.parametrize("origin", DUMPS)
def test_each_fact_says_where_it_came_from_and_comes_once(new, origin):
    memory = new()
    assert take(memory, DUMPS[origin], user="u1").format == origin
    keys = {message.key for message in held(memory, Message)}
    for fact in held(memory, Fact):
        (citation,) = fact.citations
        assert (fact.extractor, citation.session.partition(":")[0], citation.key in keys) == (origin, origin, True)
    export = exported(memory)
    assert take(memory, DUMPS[origin], user="u1").added == 0
    assert exported(memory) == export == exported(new(export))
    assert not memory.compact().failures


@pytest.mark.parametrize(
    ("origin", "query", "found"),
    [
        ("mem0", "What tea do I like?", "jasmine"),
        ("mcp-memory", "Where does Li Wei work?", "Acme"),
        ("claude-mem", "When do cookies expire?", "30 days"),
    ],
)
def test_it_is_recalled_at_once(memory, origin, query, found):
    take(memory, DUMPS[origin], user="u1")
    result = memory.recall(query, user="u1", now=START)
    assert {item.citations[0].session.partition(":")[0] for item in result.items if found in item.text} == {origin}


def test_mem0(memory):
    assert take(memory, DUMPS["mem0"], user="fallback").users == ["fallback", "u1"]
    assert texts(memory, "fallback") == {"Plays the oboe"}
    assert [statuses(memory, word) for word in ("permit", "Fiat", "Volvo")] == [
        ["expired"],
        ["superseded"],
        ["current"],
    ]
    (tea,) = (line for line in lines_of(exported(memory), "message") if "tea" in line["content"])
    assert (tea["id"], tea["session"], tea["time"]) == ("id-1", "mem0:r9", "2026-01-02T08:00:00-08:00")
    assert tea["metadata"]["ticket"] == 12
    assert held(memory, ProfileVersion)
    assert memory.extract().messages == 0


def test_what_the_user_says_later_outdates_a_dumped_fact(memory):
    take(memory, DUMPS["mem0"])
    learn(memory, sessions(4))
    assert statuses(memory, "杭州") == ["superseded"]


@pytest.mark.parametrize(
    ("count", "page", "warning"),
    [(20, None, "exactly 20"), (2, {"next": "page=2"}, "more follow"), (20, {"count": 20, "next": None}, None)],
)
def test_a_mem0_dump_that_may_be_partial_is_warned_of(new, count, page, warning):
    rows = [memory_of(number, f"Owns {number} hats") for number in range(count)]
    report = take(new(vectors=False), as_document({**page, "results": rows} if page else rows))
    assert report.types["fact"].added == count
    assert [warning in text for text in report.warnings] == ([True] if warning else [])


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_mem0_markdown(new, newline):
    take(memory := new(vectors=False), MEM0_MARKDOWN.replace("\n", newline).encode(), user="u1")
    assert texts(memory) == {"The queue is Redis.\n\n---\n\nIt was chosen for its streams.", "部署在 3 台机器上"}


def test_the_mcp_graph(new):
    report = take(memory := new(vectors=False), as_lines([*MCP, {"type": "other"}, MCP[0]]) + b"\n\n", user="u1")
    assert {(fact.entity, fact.text, fact.time) for fact in held(memory, Fact)} == {
        ("Li Wei", "Li Wei: 住在杭州", None),
        ("Li Wei", "Li Wei: Keeps bees", None),
        ("Li Wei", "Li Wei: works at Acme Labs", None),
        ("Acme", "Acme: company", None),
        ("user", "Is allergic to shellfish", None),
    }
    assert report.warnings == ["Passed over line 5, which is neither an entity nor a relation."]


def test_claude_mem(memory):
    take(memory, DUMPS["claude-mem"], user="u1")
    assert texts(memory) == {
        "Fixed the login loop",
        "The cookie was set on the wrong domain.",
        "Cookies expire after 30 days",
        "修复了用户身份验证",
    }
    assert {(fact.entity, fact.role) for fact in held(memory, Fact)} == {("gateway", "assistant")}
    assert {(summary.subject, *(point.section for point in summary.points)) for summary in held(memory, Summary)} == {
        ("claude-mem:chat-1", "topic", "todo"),
        ("claude-mem:chat-1", "topic"),
    }
    prompts = {message.content: message.session for message in held(memory, Message) if message.role == "user"}
    assert prompts == {"I prefer short answers.": "claude-mem:chat-1", "Hello again": "claude-mem:chat-2"}
    assert memory.extract().messages == 2


def test_claude_mems_database_gives_what_its_export_does(new, tmp_path):
    tables = {"observations": "observations", "sessions": "sdk_sessions", "summaries": "session_summaries"}
    with closing(sqlite3.connect(path := tmp_path / "claude mem?.db")) as database, database:
        for part, table in {**tables, "prompts": "user_prompts"}.items():
            columns = list(CLAUDE_MEM[part][0])
            database.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
            database.executemany(f"INSERT INTO {table} VALUES (:{', :'.join(columns)})", CLAUDE_MEM[part])
    (memory := new(vectors=False)).import_(path)
    assert exported(memory) == exported(new(DUMPS["claude-mem"], vectors=False))

    with closing(sqlite3.connect(path)) as database:
        database.execute("DROP TABLE observations")
    with pytest.raises(InputError, match="no such table: observations"):
        memory.import_(path)


@pytest.mark.parametrize(
    "dump",
    [
        as_document([memory_of(1, f"我的密钥是{KEY}", actor_id=KEY, metadata={"password": "hunter2-x", "note": KEY})]),
        as_lines([{"type": "entity", "name": KEY, "entityType": KEY, "observations": ["password=hunter2-x"]}]),
        as_lines([{"type": "relation", "from": "App", "to": "ghp_" + "AbcX" * 9, "relationType": "uses_key"}]),
        as_lines([{"type": "entity", "name": "db_pass", "observations": ["hunter2-x"]}]),
        as_document(
            {
                "observations": [
                    {"id": 1, "project": KEY, "title": KEY, "facts": f'["{KEY}"]', "concepts": f'["{KEY}"]'}
                ],
                "summaries": [{"id": 1, "learned": "The password is hunter2-x"}],
                "prompts": [{"id": 1, "prompt_text": f"Use {KEY}"}],
            }
        ),
    ],
)
def test_secrets_are_masked_and_counted(new, dump):
    memory = new(vectors=False)
    assert take(memory, dump).secrets > 0
    for secret in (b"Ab3xAb3x", b"AbcXAbcX", b"hunter2"):
        assert secret not in exported(memory) + Path(memory.location).read_bytes()


def test_what_was_forgotten_of_a_dump_stays_forgotten(new):
    memory = new(DUMPS["mem0"], vectors=False)
    forget_fact(memory, "jasmine")
    assert take(memory, DUMPS["mem0"]).refused == 2
    assert b"jasmine" not in exported(memory)


@pytest.mark.parametrize(
    ("dump", "reason"),
    [
        (as_lines(MCP) + b"}extra", "line 4: it is not valid JSON"),
        (as_lines(MCP[:1]) + b"extra\n" + as_lines(MCP), "line 1: it is not valid JSON"),
        (as_lines([MCP[0], {"type": "relation", "from": "a"}]), "line 2: .*missing required field `to`"),
        (as_document([memory_of(1, "a"), memory_of(2, "b", created_at="today")]), "memory 2: .*created_at"),
        (as_document([memory_of(1, "a\0")]), "memory 1: it holds a NUL"),
        (as_document([memory_of(1, "a", actor_id="\ud800")]), "memory 1: it is not valid"),
        (as_document(MEM0)[:-200], r"line \d+: it is cut off"),
        (as_document({**CLAUDE_MEM, "prompts": [{"id": 1}]}), "prompt 1: .*prompt_text"),
        (b"# Notes\n\nMilk", "no memories of mem0"),
    ],
)
def test_a_damaged_dump_is_refused_whole(memory, dump, reason):
    with pytest.raises(InputError, match=reason):
        take(memory, dump)
    assert memory.users() == []
