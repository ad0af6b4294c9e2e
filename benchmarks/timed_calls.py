"""The app that recorder.py times. It calls the provider directly and through the recorder in turn, on the OpenAI SDK.

Arguments: the provider's address, the number of pairs, and the prompt's length, or `stream`. It prints the seconds.
"""

import json
import sys
import time

from openai import OpenAI

address, pairs, size = sys.argv[1:]
clients = {"direct": OpenAI(base_url=address), "recorded": OpenAI()}
SENTENCE = "Orders placed by 17:30 on 3 May 2021 ship in 2 days, unless the customer asks otherwise. "


def ask(client, text, **options):
    return client.chat.completions.create(model="gpt-5.4-mini", messages=[{"role": "user", "content": text}], **options)


def call(client, number):
    text = f"{number}. {SENTENCE * (int(size) // len(SENTENCE))}"
    started = time.perf_counter()
    ask(client, text)
    return [time.perf_counter() - started]


def stream(client, number):
    """How long after it was sent each chunk is read. Its id is the time of sending."""
    return [time.time() - float(chunk.id) for chunk in ask(client, f"{number}. {SENTENCE}", stream=True)]


measure = stream if size == "stream" else call
seconds = {name: [] for name in clients}
for number in range(int(pairs) + 1):
    for name, client in clients.items():
        taken = measure(client, number)
        if number:  # the first pair opens connections and imports libraries
            seconds[name] += taken
json.dump(seconds, sys.stdout)
