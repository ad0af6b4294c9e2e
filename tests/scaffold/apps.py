"""Small apps for init to find. They speak HTTP themselves, since an SDK takes a second to import."""

RULES = "You are the soothing help desk of a boot shop. Answer in two sentences, and never promise a refund to anyone."
LLM = """\
import json, os, urllib.request

def ask(prompt, system=None):
    messages = [{"role": "system", "content": system}] * bool(system) + [{"role": "user", "content": prompt}]
    body = json.dumps({"model": "gpt-4.1-mini", "messages": messages}).encode()
    address = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    request = urllib.request.Request(address, body, {"Content-Type": "application/json"})
    return json.load(urllib.request.urlopen(request))["choices"][0]["message"]["content"]
"""
DESK = """\
from pathlib import Path
from llm import ask

SYSTEM_PROMPT = Path("rules.md").read_text()

def answer(question):
    return ask(question, SYSTEM_PROMPT)
"""
SHOP = {"llm.py": LLM, "desk.py": DESK, "rules.md": RULES}
LLM_JS = """\
export async function ask(prompt) {
  const body = JSON.stringify({ model: 'gpt-4.1-mini', messages: [{ role: 'user', content: prompt }] });
  const reply = await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, { method: 'POST', body });
  return (await reply.json()).choices[0].message.content;
}
"""
