"""LoCoMo's and LongMemEval's files, as their authors publish them."""

import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import msgspec

from cmem.eval.cases import Case, History

_LOCOMO_TYPES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
_LOCOMO_SESSION = re.compile(r"session_\d+")
# The labels were typed by hand: "D8:6; D9:17", "D:11:26" and "D30:05" all occur.
_LOCOMO_TURN = re.compile(r"D:?(\d{1,6}):(\d{1,6})")


class _LocomoTurn(msgspec.Struct):
    speaker: str
    dia_id: str
    text: str
    blip_caption: str | None = None


class _LocomoQuestion(msgspec.Struct):
    question: str
    category: int
    evidence: list[str] = []
    answer: str | int | float | None = None


class _Locomo(msgspec.Struct):
    sample_id: str | int
    conversation: dict[str, Any]
    qa: list[_LocomoQuestion]


class _LongMemEvalTurn(msgspec.Struct):
    role: str
    content: str
    has_answer: bool = False


class _LongMemEval(msgspec.Struct):
    question_id: str
    question_type: str
    question: str
    question_date: str
    answer: str | int | float
    haystack_session_ids: list[str]
    haystack_dates: list[str]
    haystack_sessions: list[list[_LongMemEvalTurn]]


def from_locomo(entry: dict[str, Any]) -> History:
    """One conversation. Adversarial questions, and those whose evidence names no turn, cannot be scored by citation."""
    sample = msgspec.convert(entry, _Locomo)
    messages = list(_locomo_messages(sample.conversation))
    turns = {message["id"] for message in messages}
    cases = []
    for number, question in enumerate(sample.qa):
        named = [f"D{int(session)}:{int(turn)}" for session, turn in _LOCOMO_TURN.findall(" ".join(question.evidence))]
        evidence = tuple(turn for turn in dict.fromkeys(named) if turn in turns)
        if evidence and (kind := _LOCOMO_TYPES.get(question.category)):
            answer = None if question.answer is None else str(question.answer)
            cases.append(Case(id=f"qa{number}", type=kind, query=question.question, evidence=evidence, answer=answer))
    return History(id=str(sample.sample_id), messages=messages, cases=cases)


def from_longmemeval(entry: dict[str, Any]) -> History:
    """One question with its haystack. A question that has no answer there is not off-topic, so it makes no case."""
    item = msgspec.convert(entry, _LongMemEval)
    messages, evidence = [], []
    sessions = zip(item.haystack_session_ids, item.haystack_dates, item.haystack_sessions, strict=True)
    for number, (name, date, turns) in enumerate(sessions, 1):
        # A haystack can hold one session twice, so its name alone makes no id.
        shared = {"session": f"{number}:{name}", "time": _longmemeval_time(date).isoformat()}
        for place, turn in enumerate(turns, 1):
            messages.append({**shared, "id": f"{number}:{place}", "role": turn.role, "content": turn.content})
            if turn.has_answer:
                evidence.append(f"{number}:{place}")
    case = Case(
        id="q",
        type=item.question_type,
        query=item.question,
        asked_at=_longmemeval_time(item.question_date),
        evidence=tuple(evidence),
        answer=str(item.answer),
    )
    answerable = evidence and not item.question_id.endswith("_abs")
    return History(id=item.question_id, messages=messages, cases=[case] if answerable else [])


def _locomo_messages(conversation: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for session in filter(_LOCOMO_SESSION.fullmatch, conversation):
        started = conversation.get(f"{session}_date_time")
        time = datetime.strptime(str(started), "%I:%M %p on %d %B, %Y").isoformat() if started else None
        for turn in msgspec.convert(conversation[session], list[_LocomoTurn]):
            text = f"{turn.text} [shares {turn.blip_caption}]" if turn.blip_caption else turn.text
            yield {
                "session": session,
                "id": turn.dia_id,
                "role": "user",
                "name": turn.speaker,
                "time": time,
                "content": text,
            }


def _longmemeval_time(text: str) -> datetime:
    return datetime.strptime(text, "%Y/%m/%d (%a) %H:%M")
