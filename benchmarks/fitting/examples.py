"""The model-written, model-labelled examples in data/, which teach the encoders and their heads."""

import zlib
from pathlib import Path

DATA = Path(__file__).with_name("data")
KINDS = ("preference", "fact", "event", "task", "project")
HEADS = (*KINDS, "change", "decision", "request", "enquiry", "aside", "worth")


def rows(table, languages, *, spared=False):
    """The lines of one table. A tenth are spared from tuning the encoders, so that heads can be checked on them."""
    return [
        tuple(line.split("\t"))
        for language in languages
        for path in sorted(DATA.glob(f"{table}-{language}*.tsv"))
        for line in path.read_text(encoding="utf-8").splitlines()
        if line and (zlib.crc32(line.encode()) % 10 == 0) == spared
    ]


def labelled(languages, *, spared=False):
    """Each text with what is known of it: a head's name to 0 or 1. The other tables tell only some heads."""
    labels = {}
    asking = dict.fromkeys(HEADS, 0)
    stating = {"request": 0, "enquiry": 0, "aside": 0}
    for statement, *requests in rows("needs", languages, spared=spared):
        labels[statement] = {**stating, "preference": 1, "worth": 1}
        labels |= {request: {**asking, "request": 1} for request in requests}
    for message, question, _ in rows("recalls", languages, spared=spared):
        labels[message], labels[question] = stating, {**asking, "enquiry": 1}
    for old, new, _, question in rows("changes", languages, spared=spared):
        labels[old], labels[new] = {**stating, "change": 0, "worth": 1}, {**stating, "change": 1}
        labels[question] = {**asking, "enquiry": 1}
    for (aside,) in rows("asides", languages, spared=spared):
        labels[aside] = {**asking, "aside": 1}
    for names, sentence in rows("sentences", languages, spared=spared):
        given = names.split(",")
        labels[sentence] = {head: int(head in given) for head in (*KINDS, "change", "decision")}
        labels[sentence]["worth"] = int("none" not in given)
        if "none" not in given:
            labels[sentence] |= stating
    return labels
