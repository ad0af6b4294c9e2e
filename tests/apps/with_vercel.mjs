import { anthropic } from '@ai-sdk/anthropic';
import { createGoogle } from '@ai-sdk/google';
import { createOpenAI, openai } from '@ai-sdk/openai';
import { generateText, Output, stepCountIs, streamText, tool } from 'ai';
import { z } from 'zod';

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';
const google = createGoogle({ baseURL: `${process.env.GOOGLE_GEMINI_BASE_URL}/v1beta` });
const models = { chat: openai.chat('writer'), responses: openai('writer'), messages: anthropic('writer'), gemini: google('writer') };
const look_up = tool({ inputSchema: z.object({ order: z.string() }), execute: ({ order }) => `state-of${order}` });
const withTools = { tools: { look_up }, stopWhen: stepCountIs(5) };
const text = async (request) => (await generateText(request)).text;

const ways = {
  plain: (model, prompt) => text({ model, prompt }),
  streamed: (model, prompt) => streamText({ model, prompt }),
  tools: (model, prompt) => text({ model, prompt, ...withTools }),
  streamed_tools: (model, prompt) => streamText({ model, prompt, ...withTools }),
  async structured(model, prompt) {
    const output = Output.object({ schema: z.object({ reply: z.string() }) });
    return (await generateText({ model, prompt, output })).output;
  },
  image(model, prompt) {
    const content = [{ type: 'text', text: prompt }, { type: 'file', data: PIXEL, mediaType: 'image/png' }];
    return text({ model, messages: [{ role: 'user', content }] });
  },
  async turns(model, prompt) {
    const { response } = await generateText({ model, prompt });
    return text({ model, messages: [{ role: 'user', content: prompt }, ...response.messages, { role: 'user', content: 'Sure?' }] });
  },
  whole_message: async (model, prompt) => (await generateText({ model, prompt })).content,
  apologises: (model, prompt) => text({ model, prompt }).catch(() => 'Sorry, please try again later.'),
  at_fixed_address: (_, baseURL) => ways.apologises(createOpenAI({ baseURL })('writer'), 'Hello'),
};

/** `way` is a function above, and after a slash the wire format. */
export function run({ way, question }) {
  const [name, format = 'responses'] = way.split('/');
  return ways[name](models[format], question);
}
