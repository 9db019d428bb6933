"""Run one memory system on one suite, and print what it cited and how long it took: systems.py NAME SUITE FOLDER

Each peer runs in an environment of its own, so this file imports nothing of cmem's unless cmem is the system. No
system calls a language model. A peer stores each message as one record, with its speaker's name in front.
"""

import gzip
import json
import os
import re
import shutil
import sys
from datetime import datetime
from pathlib import Path
from time import perf_counter

K = 8
os.environ.update(MEM0_TELEMETRY="False", ANONYMIZED_TELEMETRY="False", ORT_DISABLE_TELEMETRY="1")


def spoken(message):
    return ": ".join(filter(None, [message.get("name"), message["content"]]))


def cmem(folder):
    from cmem import Memory

    memory = Memory(folder / "memory.duckdb")

    def store(user, messages):
        memory.add(messages, user=user)
        memory.extract()

    def search(user, case):
        now = datetime.fromisoformat(case["asked_at"]) if case.get("asked_at") else None
        items = memory.recall(case["query"], user, now=now, k=K).items
        return [citation.message for item in items for citation in item.citations]

    return store, search


def mem0(folder):
    os.environ["MEM0_DIR"] = str(folder)
    from mem0 import Memory

    vectors = {"path": str(folder / "qdrant"), "on_disk": True, "embedding_model_dims": 384}
    memory = Memory.from_config(
        {
            # It insists on a model's settings, though with infer=False it never calls one.
            "llm": {"provider": "openai", "config": {"api_key": "none", "openai_base_url": "http://127.0.0.1:9"}},
            "embedder": {"provider": "huggingface", "config": {"model": "sentence-transformers/all-MiniLM-L6-v2"}},
            "vector_store": {"provider": "qdrant", "config": vectors},
            "history_db_path": str(folder / "history.db"),
        }
    )

    def store(user, messages):
        for message in messages:
            turn = {"role": message["role"], "content": spoken(message)}
            memory.add([turn], user_id=user, metadata={"source": message["id"]}, infer=False)

    def search(user, case):
        hits = memory.search(case["query"], filters={"user_id": user}, top_k=K, threshold=0.0)["results"]
        return [hit["metadata"]["source"] for hit in hits]

    return store, search


def mempalace(folder):
    from huggingface_hub import snapshot_download
    from mempalace import palace, searcher

    # Its encoder comes from the hub, like everyone else's, and is put where Chroma looks for it.
    if not (encoder := Path("~/.cache/chroma/onnx_models/all-MiniLM-L6-v2/onnx").expanduser()).exists():
        shutil.copytree(snapshot_download("Xenova/all-MiniLM-L6-v2"), encoder)
        shutil.copy(encoder / "onnx" / "model.onnx", encoder)
    drawers = palace.get_collection(str(folder))

    def store(user, messages):
        for start in range(0, len(messages), 500):
            part = messages[start : start + 500]
            places = [{"wing": user, "room": "chat", "source_file": message["id"]} for message in part]
            drawers.upsert(ids=[f"{user}/{m['id']}" for m in part], documents=[*map(spoken, part)], metadatas=places)

    def search(user, case):
        found = searcher.search_memories(case["query"], str(folder), wing=user, n_results=K, candidate_strategy="union")
        return [hit["source_file"] for hit in found["results"]]

    return store, search


def bm25s(folder):
    import bm25s as library
    import Stemmer

    stemmer, stop_words, indexes = Stemmer.Stemmer("english"), set(library.stopwords.STOPWORDS_EN_PLUS), {}

    def tokens(text):
        stems = stemmer.stemWords([word for word in re.findall("[a-z0-9]+", text.lower()) if word not in stop_words])
        pairs = [run[at : at + 2] for run in re.findall("[一-鿿]+", text) for at in range(len(run) - 1)]
        return stems + pairs or [""]

    def store(user, messages):
        indexes[user] = library.BM25(), messages
        indexes[user][0].index([tokens(spoken(message)) for message in messages], show_progress=False)

    def search(user, case):
        index, messages = indexes[user]
        return [messages[at]["id"] for at in (-index.get_scores(tokens(case["query"]))).argsort()[:K]]

    return store, search


def read(suite):
    with (gzip.open if suite.suffix == ".gz" else open)(suite, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def run(system, histories, folder):
    store, search = system(folder)
    began = perf_counter()
    for history in histories:
        store(history["id"], history["messages"])
    outcome = {"store_seconds": perf_counter() - began, "search_seconds": [], "cited": []}
    for history in histories:
        for case in history["cases"]:
            began = perf_counter()
            outcome["cited"].append(search(history["id"], case))
            outcome["search_seconds"].append(perf_counter() - began)
    return outcome


if __name__ == "__main__":
    chosen = {system.__name__: system for system in (cmem, mem0, mempalace, bm25s)}[sys.argv[1]]
    print(json.dumps(run(chosen, read(Path(sys.argv[2])), Path(sys.argv[3]))))
