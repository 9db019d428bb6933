"""A chat with Claude that remembers. Set ANTHROPIC_API_KEY, run it, and type a message a line."""

import sys

import anthropic

from cmem import Memory

with anthropic.Anthropic() as claude, Memory() as memory:
    for line in filter(str.strip, sys.stdin):
        prompt = memory.prepare(line, user="demo", system="You are a helpful assistant.")
        response = claude.messages.create(
            model="claude-haiku-5-5", max_tokens=4096, system=prompt.system, messages=prompt.messages
        )
        reply = "".join(block.text for block in response.content if block.type == "text")
        print(reply)
        memory.record(prompt, reply)
