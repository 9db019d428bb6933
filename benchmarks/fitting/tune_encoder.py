"""Fit a low-rank adapter that teaches a default encoder what a memory is asked: tune_encoder.py en|zh OUTPUT.npz

The encoders were trained to match paraphrases. Memory needs a question to find its answer, a request to find the
preference that bears on it, and an update to find what it replaces. This script alone needs torch and transformers.
"""

import random
import sys

import numpy as np
import torch
from torch.nn import functional
from transformers import AutoModel, AutoTokenizer

from examples import HEADS, labelled, rows

MODELS = {
    "en": ("sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41", ["en"]),
    "zh": (
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        ["zh"],
    ),
}
RANK, EPOCHS, BATCH, LEARNING_RATE, SHARPNESS = 16, 2, 64, 8e-4, 20.0
# How strongly each vector is held to the original's. Without it, the encoder forgets text unlike these examples.
ANCHOR = 4.0


class Adapted(torch.nn.Module):
    def __init__(self, dense):
        super().__init__()
        self.dense = dense
        self.down = torch.nn.Parameter(torch.randn(RANK, dense.in_features) / dense.in_features**0.5)
        self.up = torch.nn.Parameter(torch.zeros(dense.out_features, RANK))

    def forward(self, states):
        return self.dense(states) + functional.linear(functional.linear(states, self.down), self.up)


def adapt(model):
    model.requires_grad_(False)
    layers = {}
    for name, module in list(model.named_modules()):
        if isinstance(module, torch.nn.Linear) and name.startswith("encoder."):
            layers[name] = Adapted(module.to(torch.bfloat16))
            model.set_submodule(name, layers[name])
    return layers


def encode(model, tokenizer, texts, chunk=48):
    """In order of length, to spend little on padding."""
    order = sorted(range(len(texts)), key=lambda at: len(texts[at]))
    pooled = []
    for start in range(0, len(order), chunk):
        batch = [texts[at] for at in order[start : start + chunk]]
        tokens = tokenizer(batch, padding=True, truncation=True, max_length=64, return_tensors="pt")
        with torch.autocast("cpu", torch.bfloat16):
            states = model(**tokens).last_hidden_state
        pooled.append((states.float() * tokens["attention_mask"][..., None]).sum(1))
    return functional.normalize(torch.cat(pooled))[torch.tensor(order).argsort()]


def groups(languages):
    """For each line, its texts and its (asker, answer) pairs. A text that answers nothing is a near miss."""
    for message, question, near_miss in rows("recalls", languages):
        yield [question, message, near_miss], [(0, 1)]
    for statement, *requests in rows("needs", languages):
        yield [statement, *random.sample(requests, 2)], [(1, 0), (2, 0)]
    for old, new, sibling, question in rows("changes", languages):
        yield [question, old, new, sibling], [(0, 1), (0, 2), (1, 2)]
    for _, sentence in rows("sentences", languages):
        yield [sentence], []


def matching_loss(vectors, pairs):
    """Each asker must pick its answer from all statements of the batch, and each answer its asker."""
    askers, answers = torch.tensor(pairs).T
    linked = torch.eye(len(vectors), dtype=torch.bool)
    linked[askers, answers] = linked[answers, askers] = True
    linked = (linked.float() @ linked.float()).bool()
    is_query = torch.zeros(len(vectors), dtype=torch.bool)
    is_query[askers] = True
    is_query[answers] = False
    similarity = vectors @ vectors.T * SHARPNESS

    def pick(source, target, allowed):
        barred = linked[source] | ~allowed
        barred[torch.arange(len(source)), target] = False
        return functional.cross_entropy(similarity[source].masked_fill(barred, -1e4), target)

    return pick(askers, answers, ~is_query) + 0.3 * pick(answers, askers, is_query)


def labelling_loss(logits, labels):
    targets = torch.tensor([[known.get(head, -1) for head in HEADS] for known in labels], dtype=torch.float32)
    return functional.binary_cross_entropy_with_logits(logits[targets >= 0], targets[targets >= 0])


def main(language, output):
    random.seed(0)
    torch.manual_seed(0)
    repository, revision, languages = MODELS[language]
    tokenizer = AutoTokenizer.from_pretrained(repository, revision=revision)
    model = AutoModel.from_pretrained(repository, revision=revision, add_pooling_layer=False).eval()
    layers, heads, labels = adapt(model), torch.nn.Linear(model.config.hidden_size, len(HEADS)), labelled(languages)
    batches = []
    for _ in range(EPOCHS):
        lines = list(groups(languages))
        random.shuffle(lines)
        batches += [lines[start : start + BATCH] for start in range(0, len(lines) - BATCH, BATCH)]
    every_text = sorted({text for batch in batches for line, _ in batch for text in line})
    with torch.no_grad():
        originals = dict(zip(every_text, encode(model, tokenizer, every_text), strict=True))
    adapters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW([{"params": adapters}, {"params": heads.parameters()}], weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, [LEARNING_RATE, 1e-2], total_steps=len(batches), pct_start=0.1, anneal_strategy="linear"
    )
    for step, batch in enumerate(batches):
        texts, pairs = [], []
        for line, links in batch:
            pairs += [(len(texts) + asker, len(texts) + answer) for asker, answer in links]
            texts += line
        vectors = encode(model, tokenizer, texts)
        matching = matching_loss(vectors, pairs)
        labelling = labelling_loss(heads(vectors * 10), [labels.get(text, {}) for text in texts])
        drift = 1 - (vectors * torch.stack([originals[text] for text in texts])).sum(1).mean()
        (matching + 1.5 * labelling + ANCHOR * drift).backward()
        torch.nn.utils.clip_grad_norm_(adapters, 1.0)
        optimiser.step()
        optimiser.zero_grad()
        schedule.step()
        if step % 10 == 0:
            print(
                f"{step}/{len(batches)} matching {matching:.3f} labelling {labelling:.3f} drift {drift:.3f}", flush=True
            )
    factors = {
        f"{name}.{part}": getattr(layer, part).detach().numpy().astype(np.float16)
        for name, layer in layers.items()
        for part in ("up", "down")
    }
    np.savez_compressed(output, **factors)


if __name__ == "__main__":
    main(*sys.argv[1:])
