"""Invented dumps of other memory systems."""

import json

KEY = "sk-ant-api03-" + "Ab3x" * 10


def memory_of(number, text, **fields):
    created = f"2026-01-{number % 28 + 1:02}T08:00:00-08:00"
    return {"id": f"id-{number}", "memory": text, "hash": None, "metadata": None, "created_at": created, **fields}


MEM0 = {
    "results": [
        memory_of(1, "Prefers jasmine tea", user_id="u1", run_id="r9", metadata={"ticket": 12, "user_id": "u2"}),
        memory_of(2, "我住在杭州", user_id="u1"),
        memory_of(3, "Has a parking permit", user_id="u1", expiration_date="2026-01-05"),
        memory_of(4, "Drives a Fiat", user_id="u1", replaced_by="id-5", updated_at="2026-02-01T00:00:00Z"),
        memory_of(5, "Drives a Volvo", user_id="u1", categories=["travel"]),
        memory_of(6, "", user_id="u1"),
        memory_of(7, "Plays the oboe"),
    ]
}

MEM0_MARKDOWN = """---
id: m-1
created_at: 2026-01-02T08:00:00Z
type: decision
confidence: 0.9
branch: main
files: a.py, b.py
categories:
---
The queue is Redis.

---

It was chosen for its streams.

---
id: m-2
created_at: 2026-01-03T08:00:00Z
---
部署在 3 台机器上
"""

MCP = [
    {"type": "entity", "name": "Li_Wei", "entityType": "person", "observations": ["住在杭州", "Keeps bees"]},
    {"type": "entity", "name": "default_user", "entityType": "person", "observations": ["Is allergic to shellfish"]},
    {"type": "entity", "name": "Acme", "entityType": "company", "observations": []},
    {"type": "relation", "from": "Li_Wei", "to": "Acme_Labs", "relationType": "works_at"},
]

_WHEN = {"project": "gateway", "created_at": "2026-01-02T08:00:00.000Z", "created_at_epoch": 1767340800000}
CLAUDE_MEM = {
    "exportedAt": "2026-02-01T00:00:00.000Z",
    "query": "",
    "observations": [
        {
            "id": 1,
            "memory_session_id": "mem-1",
            "type": "bugfix",
            "title": "Fixed the login loop",
            "subtitle": None,
            "narrative": "The cookie was set on the wrong domain.",
            "facts": '["Cookies expire after 30 days", "修复了用户身份验证"]',
            "files_modified": '["auth.py"]',
            **_WHEN,
        }
    ],
    "sessions": [{"id": 3, "content_session_id": "chat-1", "memory_session_id": "mem-1", "project": "gateway"}],
    "summaries": [
        {"id": 1, "memory_session_id": "mem-1", "request": "Fix login", "next_steps": "Add a cookie test", **_WHEN},
        {"id": 2, "memory_session_id": "mem-1", "request": "Rotate the logs", "next_steps": None, **_WHEN},
    ],
    "prompts": [
        {"id": 1, "session_db_id": 3, "content_session_id": None, "prompt_text": "I prefer short answers.", **_WHEN},
        {"id": 2, "session_db_id": None, "content_session_id": "chat-2", "prompt_text": "Hello again", **_WHEN},
    ],
}


def as_document(document):
    return json.dumps(document, indent=1).encode()


def as_lines(rows):
    return "\n".join(map(json.dumps, rows)).encode()
