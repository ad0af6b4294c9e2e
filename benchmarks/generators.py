"""One prompt, as each way to generate would hold it. The apps need scripts/install-sdks and `npm ci --prefix tests`."""

from dataclasses import dataclass

from tests.project import CALM
from tests.sdks import lend_sdks

TYPESCRIPT_BUILDER = "export const build = (story: { animal: string }): string => `Tell of a ${story.animal}.`;\n"
OPENAI_APP = """
from openai import OpenAI

client = OpenAI()

def tell(animal):
    messages = [{"role": "user", "content": f"Tell a soothing tale of a {animal}."}]
    return client.chat.completions.create(model="writer", messages=messages).choices[0].message.content
"""
VERCEL_APP = """
import { openai } from '@ai-sdk/openai';
import { generateText } from 'ai';

export async function tell({ animal }) {
  return (await generateText({ model: openai('writer'), prompt: `Tell a soothing tale of a ${animal}.` })).text;
}
"""


@dataclass(frozen=True)
class Generator:
    key: str  # of `generate`
    reference: str
    text: str

    @property
    def file(self):
        return self.reference.partition(":")[0]

    def edit(self):
        """A harmless one."""
        return {self.file: self.text.replace("Tell", "Kindly tell")}

    def propose(self, project, head, **settings):
        """A pull request on a suite that generates in this way."""
        generate = {self.key: self.reference} | ({} if self.key == "app" else {"model": "openai/writer"})
        if self.key == "app":
            lend_sdks(project)
        return project.propose(head, {self.file: self.text}, generate=generate, **settings)


GENERATORS = {
    "template": Generator("prompt", "prompt.md", CALM),
    "TypeScript builder": Generator("prompt", "prompt.ts:build", TYPESCRIPT_BUILDER),
    "Python app": Generator("app", "app.py:tell", OPENAI_APP),
    "Node app": Generator("app", "app.mjs:tell", VERCEL_APP),
}
