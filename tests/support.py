"""Shorthand that many tests share."""

import json
import subprocess
import sys
from datetime import datetime, timedelta

from cmem.records import Message, content_id

START = datetime.fromisoformat("2026-03-02T09:00:00+08:00")


def chat(*sessions, start=START, apart=timedelta(days=1)):
    """Messages as a log gives them. A session is one user message, or a list of turns that starts with the user's."""
    messages = []
    for number, session in enumerate(sessions):
        for turn, content in enumerate([session] if isinstance(session, str) else session):
            time = start and start + number * apart + timedelta(minutes=turn)
            messages.append(
                {
                    "session": f"s{number + 1}",
                    "id": f"m{len(messages) + 1}",
                    "role": "assistant" if turn % 2 else "user",
                    "time": time and time.isoformat(),
                    "content": content,
                }
            )
    return messages


def stored(rows, user="u1"):
    """The rows of `chat` as records, for testing a stage without a store."""
    log = content_id(rows[0])
    return [
        Message(
            **{**row, "time": row["time"] and datetime.fromisoformat(row["time"])},
            user=user,
            key=content_id(row),
            log=log,
            place=place,
        )
        for place, row in enumerate(rows)
    ]


def cited(result):
    """The ids of the messages that a recall cites, best first."""
    return list(dict.fromkeys(citation.message for item in result.items for citation in item.citations))


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
    return path


def run_cmem(*arguments, status=0, **options):
    """Run the command in a process of its own, and check its exit status."""
    command = [sys.executable, "-m", "cmem", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False, timeout=300, **options)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done
