"""Invented logs in every format, and a way to read one without a store."""

import io
import json
import zipfile
from contextlib import contextmanager
from datetime import UTC

from cmem.ingest.loading import load
from cmem.readers.reader import ReadOptions
from cmem.readers.sources import Source

NOON = 1767268800  # 2026-01-01T12:00:00Z
ISO = "2026-01-01T12:00:00Z"


def uuid(number):
    return f"{number:08x}-0000-4000-8000-000000000000"


def lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


@contextmanager
def loading(content, **options):
    data = content if isinstance(content, bytes) else content.encode()
    with load(Source("log", len(data), lambda: io.BytesIO(data)), ReadOptions(**options), UTC, lambda _: None) as log:
        yield log


def read(content, **options):
    """A clean log's turns."""
    with loading(content, **options) as log:
        assert not log.problems
        return list(log.spool.turns(by_time=log.reader.by_time))


def problems(content, **options):
    with loading(content, **options) as log:
        return [(problem.line, problem.reason) for problem in log.problems]


def said(content, **options):
    return [(turn.role, turn.content) for turn in read(content, **options)]


def node(parent, role, *parts, kind="text", **fields):
    return {
        "parent": parent,
        "message": {"author": {"role": role}, "content": {"content_type": kind, "parts": list(parts)}, **fields},
    }


def code_line(number, kind, content, **fields):
    ids = {"sessionId": "s", "uuid": uuid(number), "parentUuid": None}
    return {"type": kind, **ids, "timestamp": ISO, "message": {"content": content}, **fields}


def codex_item(role, *texts, time=ISO):
    blocks = [{"type": "input_text", "text": text} for text in texts]
    return {"timestamp": time, "type": "response_item", "payload": {"type": "message", "role": role, "content": blocks}}


def text(words):
    return {"type": "text", "text": words}


CHATGPT = [
    {
        "id": "c1",
        "current_node": "f",
        "mapping": {
            "root": {"parent": None, "message": None},
            "a": node("root", "system", "Be helpful"),
            "b": node("a", "user", {"asset_pointer": "x"}, "Name this bird", kind="multimodal_text", create_time=NOON),
            "newer": node("b", "assistant", "A crow", create_time=NOON + 99),
            "c": node("b", "assistant", "Likes birds", recipient="bio"),
            "d": node("c", "assistant", "Hmm", kind="thoughts"),
            "e": node("d", "user", "Context", metadata={"is_visually_hidden_from_conversation": True}),
            "f": node(
                "e",
                "assistant",
                'A \ue200entity\ue202["bird","rook"]\ue201.\ue200cite\ue202t0\ue201',
                create_time=NOON - 5,
            ),
        },
    },
    {"id": "c2", "is_do_not_remember": True, "current_node": "a", "mapping": {"a": node(None, "user", "Private")}},
]
CLAUDE = [
    {
        "uuid": "c1",
        "current_leaf_message_uuid": "c",
        "chat_messages": [
            {"uuid": "a", "parent_message_uuid": uuid(0), "sender": "human", "created_at": ISO, "text": "豆腐怎么做？"},
            {"uuid": "b", "parent_message_uuid": "a", "sender": "assistant", "content": [text("Abandoned")]},
            {
                "uuid": "c",
                "parent_message_uuid": "a",
                "sender": "assistant",
                "text": "Thinking mixed in",
                "content": [{"type": "thinking", "thinking": "Hmm"}, text("先焯水。"), text("再红烧。")],
            },
        ],
    },
    {"uuid": "c2", "chat_messages": [{"uuid": "d", "sender": "human", "text": "", "content": []}]},
]
CLAUDE_CODE = [
    {"type": "summary", "summary": "Tabs", "leafUuid": uuid(1)},
    code_line(1, "user", [text("<ide_selection>x</ide_selection>\nUse tabs, not <bash-input> spaces")]),
    code_line(2, "assistant", [text("Done."), {"type": "tool_use"}]),
    code_line(3, "user", [{"type": "tool_result", "content": "output"}]),
    code_line(4, "user", "Expanded prompt", isMeta=True),
    code_line(5, "assistant", "A helper's words", isSidechain=True),
    code_line(6, "user", "<command-name>/clear</command-name><command-args></command-args>"),
    code_line(7, "user", "<command-name>/test</command-name><command-args>the parser</command-args>"),
    code_line(8, "user", "[Request interrupted by user]"),
    {"type": "queue-operation", "operation": "remove", "reason": "absorbed_mid_turn", "content": "And lint"},
    {"type": "attachment", "attachment": {"type": "queued_command", "commandMode": "prompt", "prompt": "And lint"}},
    code_line(9, "assistant", None, message={"model": "<synthetic>", "content": "No response requested."}),
]
CODEX = [
    {"type": "session_meta", "payload": {"id": uuid(1)}},
    {"type": "turn_context", "payload": {"turn_id": uuid(2)}},
    codex_item("developer", "Rules"),
    codex_item("user", "<environment_context>x</environment_context>", "# IDE\n\n## My request:\nPin the version"),
    {"type": "event_msg", "payload": {"type": "user_message", "message": "Pin the version"}},
    {
        "type": "event_msg",
        "payload": {"type": "item_completed", "item": {"type": "AgentMessage", "content": [text("Pinned")]}},
    },
    codex_item("assistant", "Pinned"),
]
GEMINI = [
    {"header": "Gemini Apps", "title": "Gave feedback", "time": ISO},
    {
        "header": "Gemini Apps",
        "title": "Prompted Is 2 < 3?",
        "time": ISO,
        "safeHtmlItem": [{"html": "<p>Yes:</p><p><b>2</b> &lt; 3</p>"}],
    },
]
MESSAGES = [
    {
        "system": "Be brief",
        "messages": [
            {"role": "developer", "content": "Rules"},
            {"role": "user", "content": [{"type": "tool_result", "content": "7"}, text("Line\u2028break")]},
            {"role": "assistant", "content": None, "tool_calls": []},
            {"role": "assistant", "content": "Seen"},
        ],
    }
]
SHAREGPT = [
    {
        "conversations": [
            {"from": "gpt", "value": "Hi"},
            {"from": "observation", "value": "x"},
            {"from": "human", "value": "<b>Yo</b>"},
        ]
    }
]
SLACK = [
    {"type": "message", "ts": f"{NOON + 1}.000100", "bot_id": "B1", "text": "Deployed"},
    {"type": "message", "ts": f"{NOON}.000100", "user": "U1", "text": "<@U2> &amp;lt; <https://example.com|docs>"},
    {"type": "message", "ts": f"{NOON}.000200", "user": "U2", "subtype": "channel_join", "text": "joined"},
]
TELEGRAM = {
    "name": "Ivo",
    "type": "personal_chat",
    "id": 7,
    "messages": [
        {"id": 1, "type": "service", "date": "2026-01-01T20:00:00", "text": "Pinned"},
        {
            "id": 2,
            "type": "message",
            "date": "2026-01-01T20:00:00",
            "date_unixtime": str(NOON),
            "from": "Ivo",
            "from_id": "user7",
            "text": ["Row", {"type": "bold", "text": "ing"}, "?"],
        },
        {"id": 3, "type": "message", "date": "2026-01-01T20:01:00", "from": None, "from_id": "user8", "text": "Yes"},
    ],
}
FLAT = [
    {
        "user_id": 7,
        "thread_id": "t",
        "sender": "AI",
        "text": "Hello",
        "timestamp": NOON * 1000 + 1000,
        "metadata": {"a": [1]},
    },
    {"user_id": 7, "thread_id": "t", "sender": "Human", "text": "Hi", "timestamp": NOON * 1000},
]
WHATSAPP = (
    "[02/01/2026, 12:00:00] Ivo: \u200eMessages are encrypted.\r\n"
    "[02/01/2026, 12:00:01] Ivo: Bring: oars\r\n\r\nand tea\r\n"
    "\u200e[02/01/2026, 12:00:02] Una: \u200eimage omitted\r\n"
    "[13/01/2026, 12:00:03] Una: I added tea \u200e<This message was edited>\r\n"
)
WECHAT = (
    "\ufefflocalId,TalkerId,Type,SubType,IsSender,CreateTime,Status,StrContent,StrTime,Remark,NickName,Sender\n"
    f'1,3,1,0,1,{NOON},,"周六爬山\n去吗[呲牙]",x,,小禾,w1\n2,3,47,0,0,{NOON},,<msg/>,x,,大川,w2\n3,3,1,0,0,{NOON},,去,x,,大川,w2\n'
)

DOCUMENTS = {
    "chatgpt": CHATGPT,
    "claude": CLAUDE,
    "gemini": GEMINI,
    "sharegpt": SHAREGPT,
    "slack": SLACK,
    "telegram": TELEGRAM,
}
LINES = {"claude-code": CLAUDE_CODE, "codex": CODEX, "messages": MESSAGES, "flat": FLAT}
FILES = {
    **{name: json.dumps(document, indent=1) for name, document in DOCUMENTS.items()},
    **{name: lines(records) for name, records in LINES.items()},
    "whatsapp": WHATSAPP,
    "wechat": WECHAT,
}
