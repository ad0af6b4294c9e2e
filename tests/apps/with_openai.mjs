import OpenAI from 'openai';

const client = new OpenAI();
const asking = (question) => ({ model: 'writer', messages: [{ role: 'user', content: question }] });
const look_up = {
  name: 'look_up',
  description: 'Find an order.',
  parameters: { type: 'object', properties: { order: { type: 'string' } } },
  parse: JSON.parse,
  function: ({ order }) => `state-of${order}`,
};
const tools = [{ type: 'function', function: look_up }];

const ways = {
  plain: async (question) => (await client.responses.create({ model: 'writer', input: question })).output_text,
  streamed: async (question) => (await client.responses.stream({ model: 'writer', input: question }).finalResponse()).output_text,
  tools: (question) => client.chat.completions.runTools({ ...asking(question), tools }).finalContent(),
  streamed_tools: (question) => client.chat.completions.runTools({ ...asking(question), tools, stream: true }).finalContent(),
};

export const run = ({ way, question }) => ways[way](question);
