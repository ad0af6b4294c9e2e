"""The demo's app. It tells a bedtime story with the OpenAI SDK, and is copied into the scratch repository as it is."""

from pathlib import Path

from openai import OpenAI

client = OpenAI()


def tell(hero: str) -> str | None:
    prompt = Path(__file__).with_name("story.md").read_text().format(hero=hero)
    reply = client.chat.completions.create(model="gpt-5.4-mini", messages=[{"role": "user", "content": prompt}])
    return reply.choices[0].message.content
