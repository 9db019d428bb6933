"""How fast `cmem ingest` reads each format, and in how much memory.

    python benchmarks/ingest.py 1000000 --formats jsonl
    python benchmarks/ingest.py 100000
    python benchmarks/ingest.py 0 --chatgpt-megabytes 1000

Each log is invented, written to a temporary folder, and ingested into a new store by a process of its own. The time
includes that process's start. Linux and macOS only.
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import time
import zipfile
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime, timedelta
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import UUID

Row = dict[str, Any]
Rows = Iterable[Row]

SESSION_MESSAGES = 20
USER_MESSAGES = 1000
START = datetime(2025, 1, 13, tzinfo=UTC)
ENGLISH = (
    "I think we should move the meeting to Thursday because my budget for the trip changed and the key question is "
    "whether a train pass or 2 nights at the hotel near https://example.com/lake works better for our family"
)
CHINESE = "我 觉得 会议 应该 改到 周四 因为 旅行 预算 变了 关键 是 坐火车 还是 在 湖边 酒店 住 两晚 更 适合 全家 ，"


def invented(count: int) -> Iterator[Row]:
    """Half English and half Chinese; replies are three times as long as what they answer."""
    chance = random.Random(0)
    vocabularies = (" ", ENGLISH.split()), ("", CHINESE.split())
    for number in range(count):
        space, words = vocabularies[number // SESSION_MESSAGES % 2]
        yield {
            "user": f"u{number // USER_MESSAGES}",
            "session": f"s{number // SESSION_MESSAGES}",
            "id": str(UUID(int=chance.getrandbits(128))),
            "role": ("user", "assistant")[number % 2],
            "time": (START + timedelta(minutes=number)).isoformat(),
            "content": space.join(chance.choices(words, k=(15, 45)[number % 2])),
        }


def conversations(rows: Rows) -> Iterator[list[Row]]:
    return (list(group) for _, group in groupby(rows, key=lambda row: row["session"]))


def epoch(row: Row) -> int:
    return int(datetime.fromisoformat(row["time"]).timestamp())


def write_lines(path: Path, records: Iterable[object]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


def write_array(path: Path, records: Iterable[object], before: str = "", after: str = "") -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write(f"{before}[")
        file.writelines("," * bool(at) + json.dumps(record, ensure_ascii=False) for at, record in enumerate(records))
        file.write(f"]{after}")


def write_table(path: Path, rows: Rows, delimiter: str = ",") -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter)
        for at, row in enumerate(rows):
            writer.writerows([row, row.values()] if at == 0 else [row.values()])


def write_jsonl(path: Path, rows: Rows) -> None:
    """With small ids, which cost more to identify than UUIDs."""
    write_lines(path, ({**row, "id": f"m{at}"} for at, row in enumerate(rows)))


def write_xlsx(path: Path, rows: Rows) -> None:
    from openpyxl import Workbook

    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    for at, row in enumerate(rows):
        if at == 0:
            sheet.append(list(row))
        sheet.append(list(row.values()))
    book.save(path)


def write_parquet(path: Path, rows: Rows) -> None:
    import duckdb

    write_lines(lines := path.with_suffix(".lines"), rows)
    duckdb.read_json(str(lines), format="newline_delimited").write_parquet(str(path))


def chatgpt_conversation(rows: list[Row]) -> Row:
    """With the bookkeeping that makes up most of a real export."""
    mapping, parent = {}, None
    for row in rows:
        message = {
            "id": row["id"],
            "author": {"role": row["role"], "name": None, "metadata": {}},
            "create_time": epoch(row),
            "update_time": None,
            "content": {"content_type": "text", "parts": [row["content"]]},
            "status": "finished_successfully",
            "end_turn": True,
            "weight": 1.0,
            "metadata": {"citations": [], "model_slug": "model", "parent_id": parent, "request_id": row["id"]},
            "recipient": "all",
        }
        mapping[row["id"]] = {"id": row["id"], "parent": parent, "message": message}
        parent = row["id"]
    return {"id": rows[0]["session"], "title": "Chat", "current_node": parent, "mapping": mapping}


def write_claude(path: Path, rows: Rows) -> None:
    def message(row: Row) -> Row:
        sender = row["role"].replace("user", "human")
        return {"uuid": row["id"], "sender": sender, "created_at": row["time"], "content": blocks(row, "text")}

    write_array(path, ({"uuid": c[0]["session"], "chat_messages": list(map(message, c))} for c in conversations(rows)))


def blocks(row: Row, kind: str) -> list[Row]:
    return [{"type": kind, "text": row["content"]}]


def claude_code_line(row: Row) -> Row:
    ids = {"sessionId": row["session"], "uuid": row["id"], "parentUuid": None}
    return {"type": row["role"], **ids, "timestamp": row["time"], "message": {"content": blocks(row, "text")}}


def codex_line(row: Row) -> Row:
    payload = {"type": "message", "role": row["role"], "content": blocks(row, "input_text")}
    return {"timestamp": row["time"], "type": "response_item", "payload": payload}


def gemini_activity(row: Row) -> Row:
    answer = [{"html": f"<p>{row['content']}</p>"}]
    return {"header": "Gemini Apps", "title": f"Prompted {row['content']}", "time": row["time"], "safeHtmlItem": answer}


def write_turns(path: Path, rows: Rows, key: str, role: str, text: str) -> None:
    write_lines(path, ({key: [{role: r["role"], text: r["content"]} for r in c]} for c in conversations(rows)))


def write_slack(path: Path, rows: Rows) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("users.json", json.dumps([{"id": "user", "name": "user"}, {"id": "assistant", "name": "bo"}]))
        for name, day in groupby(rows, key=lambda row: f"{row['time'][11:13]}/{row['time'][:10]}.json"):
            posts = [{"type": "message", "ts": f"{epoch(r)}.0", "user": r["role"], "text": r["content"]} for r in day]
            archive.writestr(name, json.dumps(posts))


def write_telegram(path: Path, rows: Rows) -> None:
    posts = (
        {"id": at, "type": "message", "date": row["time"], "from": row["role"], "text": row["content"]}
        for at, row in enumerate(rows)
    )
    write_array(path, posts, '{"name": "Group", "type": "private_group", "id": 1, "messages": ', "}")


def write_whatsapp(path: Path, rows: Rows) -> None:
    with path.open("w", encoding="utf-8") as file:
        for row in rows:
            file.write(f"[{datetime.fromisoformat(row['time']):%d/%m/%Y, %H:%M:%S}] {row['role']}: {row['content']}\n")


def wechat_row(row: Row) -> Row:
    return {
        "消息ID": epoch(row),
        "类型": "文本",
        "发送人": row["role"],
        "时间": row["time"][:19],
        "内容": row["content"],
    }


WRITERS: dict[str, Callable[[Path, Rows], None]] = {
    "jsonl": write_jsonl,
    "json": write_array,
    "csv": write_table,
    "tsv": lambda path, rows: write_table(path, rows, "\t"),
    "xlsx": write_xlsx,
    "parquet": write_parquet,
    "messages": lambda path, rows: write_turns(path, rows, "messages", "role", "content"),
    "sharegpt": lambda path, rows: write_turns(path, rows, "conversations", "from", "value"),
    "chatgpt": lambda path, rows: write_array(path, map(chatgpt_conversation, conversations(rows))),
    "claude": write_claude,
    "claude-code": lambda path, rows: write_lines(path, map(claude_code_line, rows)),
    "codex": lambda path, rows: write_lines(path, map(codex_line, rows)),
    "gemini": lambda path, rows: write_array(path, (gemini_activity(row) for row in rows if row["role"] == "user")),
    "slack": write_slack,
    "telegram": write_telegram,
    "whatsapp": write_whatsapp,
    "wechat": lambda path, rows: write_table(path, map(wechat_row, rows)),
}


def measure(name: str, count: int) -> None:
    with TemporaryDirectory() as folder:
        log, report = Path(folder, "log"), Path(folder, "report.json")
        # A child's peak memory starts from its parent's, so the log is written elsewhere.
        subprocess.run([sys.executable, __file__, str(count), "--formats", name, "--write", log], check=True)
        command = [sys.executable, "-m", "cmem", "ingest", log, "--db", Path(folder, "store.duckdb"), "--json"]
        command += ["--owner", "user"] if name in ("slack", "telegram", "whatsapp", "wechat") else []
        started = time.perf_counter()
        with report.open("wb") as output, subprocess.Popen(command, stdout=output) as process:
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if status or (kept := json.loads(report.read_bytes())["kept"]) != count:
            sys.exit(f"{name}: ingest did not keep all {count:,} messages")
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
        size, processor = log.stat().st_size / 1e6, usage.ru_utime + usage.ru_stime
        times = f"{seconds:.1f} | {processor:.1f} | {kept / seconds:,.0f}"
        print(f"| {name} | {kept:,} | {size:,.0f} | {times} | {peak:,.0f} |", flush=True)


def chatgpt_messages_in(megabytes: int) -> int:
    pair = [chatgpt_conversation(rows) for rows in conversations(invented(2 * SESSION_MESSAGES))]
    return (int(megabytes * 1e6) // len(json.dumps(pair, ensure_ascii=False).encode()) + 1) * 2 * SESSION_MESSAGES


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("messages", type=int, help="how many in each log: an even number")
    parser.add_argument("--formats", nargs="+", choices=WRITERS, default=list(WRITERS))
    parser.add_argument("--chatgpt-megabytes", type=int, default=0, help="also a ChatGPT export of this size")
    parser.add_argument("--write", type=Path, metavar="FILE", help="only write the first format's log")
    arguments = parser.parse_args()
    if arguments.write:
        WRITERS[arguments.formats[0]](arguments.write, invented(arguments.messages))
        return
    print("| format | messages | file MB | seconds | CPU seconds | messages a second | peak MB |\n" + "|---" * 7 + "|")
    for name in arguments.formats if arguments.messages else ():
        measure(name, arguments.messages)
    if arguments.chatgpt_megabytes:
        measure("chatgpt", chatgpt_messages_in(arguments.chatgpt_megabytes))


if __name__ == "__main__":
    main()
