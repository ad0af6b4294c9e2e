// Calls an unchanged app's function, and takes whatever it returns.
// The answer is `{ value }`, or `{ pieces }` for a stream. storygate/targets/returns.py reads it.
import { IncomingMessage, ServerResponse } from 'node:http';
import { Socket } from 'node:net';

/** The reference or the result is wrong, though nothing in the app threw. */
export class Unusable extends Error {}

const ROUTE = /(^|\.)(POST|PUT|PATCH)$/;
const REQUEST_AND_RESPONSE = /^[^(]*\(\s*_?req(uest)?\s*,\s*_?res(ponse)?\s*[,)]/;
const HEADERS = { 'content-type': 'application/json', host: 'localhost' };

/** `found` has the function as `target`, and its `this` as `owner`. A handler's one argument is its request's body. */
export async function runApp({ owner, target }, name, args, fields) {
  const given = args === null ? [fields] : Array.isArray(args) ? args : [args];
  if (given.length === 1 && REQUEST_AND_RESPONSE.test(String(target))) return serve(target.bind(owner), given[0]);
  if (ROUTE.test(name)) given[0] = webRequest(name.split('.').at(-1), given[0]);
  return outputOf(await target.apply(owner, given));
}

function webRequest(method, body) {
  const request = new Request('http://localhost/', { method, headers: HEADERS, body: JSON.stringify(body) });
  // Next.js adds `nextUrl`. SvelteKit and Astro pass an event that holds the request.
  return Object.assign(request, { nextUrl: new URL(request.url), request });
}

/** For a handler of Express, or of Next.js's pages, which writes its answer to `res`. */
function serve(handler, body) {
  const req = Object.assign(new IncomingMessage(new Socket()), { method: 'POST', url: '/', headers: HEADERS });
  Object.assign(req, { body, query: {}, params: {} });
  return new Promise((resolve, reject) => {
    const written = [];
    const write = (piece) => Boolean(written.push(Buffer.from(piece ?? '')));
    const end = (piece) => {
      write(typeof piece === 'function' ? '' : piece);
      const headers = { 'content-type': res.getHeader('content-type') ?? 'text/plain' };
      resolve(outputOf(new Response(Buffer.concat(written), { status: res.statusCode, headers })));
    };
    const res = Object.assign(new ServerResponse(req), {
      write,
      end,
      status: (statusCode) => Object.assign(res, { statusCode }),
      json: (value) => res.setHeader('content-type', 'application/json').end(JSON.stringify(value)),
      send: (value) => (typeof value === 'string' || value instanceof Uint8Array ? end(value) : res.json(value)),
    });
    const next = (error) => reject(error ?? new Unusable('passed its request on, and gave no answer.'));
    Promise.resolve(handler(req, res, next)).catch(reject);
  });
}

async function outputOf(value) {
  if (value instanceof Response) {
    // Next.js lets a route's stream hold text, which `value.text()` would refuse.
    const chunks = [];
    for await (const chunk of value.body ?? []) chunks.push(Buffer.from(chunk));
    const body = Buffer.concat(chunks).toString();
    if (value.status >= 400) throw new Unusable(`answered with status ${value.status}: ${body}`);
    const isJson = value.headers.get('content-type')?.startsWith('application/json');
    return isJson ? { value: JSON.parse(body) } : { pieces: [body] };
  }
  const stream = value?.textStream ?? value?.toTextStream?.() ?? value;
  if (!stream?.[Symbol.asyncIterator] && typeof stream?.next !== 'function') return { value: asData(value) ?? null };
  const pieces = [];
  for await (const piece of stream) if (piece != null) pieces.push(piece);
  // A character may be split between two pieces of bytes.
  const areBytes = pieces.every((piece) => piece instanceof Uint8Array);
  return { pieces: areBytes ? [Buffer.concat(pieces).toString()] : pieces.map(asData) };
}

/** SDKs keep their answer behind a getter, where JSON would not find it. */
function asData(value) {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value.messages)) return { ...value, messages: value.messages.map(asData) };
  if (Object.getPrototypeOf(value) === Object.prototype) return value;
  if (value.lc_namespace && 'content' in value) return { type: value._getType(), content: value.content };
  if ('finalOutput' in value) return value.finalOutput;
  if ('finishReason' in value && 'usage' in value) return value.object ?? value.text;
  return value;
}
