"""Answers a customer of an outdoor shop, and looks up or cancels their order on the way."""

import json
from datetime import date
from pathlib import Path

from openai import OpenAI
from orders import TOOLS, call_tool

MODEL = "gpt-5.4-mini"
MOST_STEPS = 5
POLICY = Path(__file__).with_name("policy.md").read_text()

client = OpenAI()


def answer(question: str) -> str:
    messages = [
        {"role": "system", "content": f"{POLICY}\nToday is {date.today():%A, %d %B %Y}."},
        {"role": "user", "content": question},
    ]
    for _ in range(MOST_STEPS):
        message = client.chat.completions.create(model=MODEL, messages=messages, tools=TOOLS).choices[0].message
        if not message.tool_calls:
            return message.content
        messages.append(message)
        for call in message.tool_calls:
            result = call_tool(call.function.name, json.loads(call.function.arguments))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": json.dumps(result)})
    return "I couldn't sort this out, so a colleague will write to you."


if __name__ == "__main__":
    print(answer(input("How can we help? ")))
