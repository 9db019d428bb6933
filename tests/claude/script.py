"""Writing what the fake model answers, and reading what came of it."""

import json

from cmem.holdings import load_holdings
from cmem.records import Depth, Message


def document(request):
    return json.loads(request["messages"][0]["content"])


def texts(request):
    """The messages that a request asks about."""
    return [message["text"] for message in document(request)["messages"] if not message.get("context")]


def is_for_summary(request):
    return "points" in request["output_config"]["format"]["schema"]["properties"]


def nothing(request):
    return {"points": []} if is_for_summary(request) else {"facts": []}


def id_of(request, words):
    return next((message["id"] for message in document(request)["messages"] if words in message["text"]), None)


def finding(quote, text=None, *, seen_in=None, **fields):
    """A fact to report of the message that holds `quote`, or `seen_in`. It `replaces` known facts by their text."""
    usual = {"kind": "fact", "entity": "user", "attribute": "", "value": "", "exclusive": False}
    return seen_in or quote, usual | {"quote": quote, "text": text or quote} | fields


def finds(*findings):
    """A model that reports each of these when it is shown the message."""

    def respond(request):
        known = {fact["text"]: fact["id"] for fact in document(request).get("known_facts", ())}
        facts = []
        for words, fact in findings:
            if message := id_of(request, words):
                accepted = fact.get("accepted")
                linked = {
                    "replaces": [known.get(text, text) for text in fact.get("replaces", ())],
                    "accepted": accepted and {"message": id_of(request, accepted), "quote": accepted},
                }
                facts.append({"message": message} | fact | linked)
        return {"facts": facts}

    return respond


def records(memory, kind, user="default"):
    with memory._store.read() as transaction:
        return transaction.select(kind, user)


def current(memory, user="default"):
    with memory._store.read() as transaction:
        (holdings,) = load_holdings(transaction, [user])
    return [fact.text for fact in holdings.ledger.current()]


def pending(memory, depth=Depth.CLAUDE, user="default"):
    return {message.session for message in records(memory, Message, user) if message.extracted < depth}
