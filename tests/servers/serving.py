"""`cmem serve` in a process of its own, on a free loopback port."""

import subprocess
import sys
import time
from contextlib import contextmanager

import httpx2


class Served:
    def __init__(self, process, client):
        self.process, self.client = process, client

    def post(self, path, status=200, **body):
        response = self.client.post(path, json=body)
        assert response.status_code == status, response.text
        return response.json()

    def settle(self):
        """Wait for extraction to catch up, and give the server's health."""
        deadline = time.monotonic() + 120
        while (health := self.client.get("/health").json())["extraction"]["waiting"]:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        return health

    def stop(self, signal):
        """Its exit status and what it has written."""
        self.process.send_signal(signal)
        output, errors = self.process.communicate(timeout=120)
        return self.process.returncode, output + errors


@contextmanager
def serving(*arguments):
    command = [sys.executable, "-m", "cmem", "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            address = (greeting := process.stderr.readline()).rpartition(" at ")[2].strip()
            assert address.startswith("http://127.0.0.1:"), greeting + process.stderr.read()
            with httpx2.Client(base_url=address, timeout=120, trust_env=False) as client:
                yield Served(process, client)
        finally:
            process.kill()
