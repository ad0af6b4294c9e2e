// Runs the app's JavaScript and TypeScript functions for storygate. The messages are described in storygate/targets/runtime/host.py.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { inspect } from 'node:util';
import { runApp, Unusable } from './app.mjs';
import { currentSample } from './network.mjs';
import { seeded } from './random.mjs';

const { STORYGATE_TREE: tree, STORYGATE_JOURNAL: journal } = process.env;
const [requests, events] = process.argv.splice(2);
const jobs = new Map();
const functions = new Map();

class Missing extends Unusable {}
/** Unwinds a job that storygate no longer waits for. */
class Abandoned extends Error {}

// JSON.stringify would drop these, or turn them into null or {}, without a word.
function onlyData(key, value) {
  const isLost =
    ['function', 'symbol'].includes(typeof value) ||
    (typeof value === 'number' && !Number.isFinite(value)) ||
    [Promise, Map, Set].some((type) => value instanceof type);
  if (isLost) throw new TypeError(inspect(value, { depth: 0 }).slice(0, 80));
  return value;
}

// Written at once, since the app may block or exit straight afterwards.
function send(message) {
  let line;
  try {
    line = Buffer.from(`${JSON.stringify(message, onlyData)}\n`);
  } catch (error) {
    const did = message.kind === 'chat' ? 'passed chat' : 'returned';
    throw new Unusable(`${did} something that can't be sent as JSON: ${error.message}.`);
  }
  for (let sent = 0; sent < line.length; ) sent += fs.writeSync(Number(events), line, sent);
}

/** The innermost line of the app's own code. */
function place(error) {
  const text = String(error?.stack ?? '').replaceAll(pathToFileURL(tree).href, tree);
  const own = text.split(`${tree}/`).slice(1).map((rest) => rest.match(/^([^\n:?]+)(?:\?[^\n:]*)?(:\d+)/));
  const found = own.find((match) => match && !match[1].includes('node_modules/'));
  return found ? ` at ${found[1]}${found[2]}` : '';
}

function describe(error) {
  if (error instanceof Unusable) return error.message;
  return error instanceof Error ? `raised ${error.name}${place(error)}: ${error.message}` : `threw ${inspect(error)}`;
}

function lookUp(root, name) {
  let [owner, found] = [undefined, root];
  for (const part of name.split('.')) {
    const isMethod = typeof found === 'function' && !(part in found) && found.prototype?.[part];
    owner = isMethod ? new found() : found;
    found = owner?.[part];
  }
  return typeof found === 'function' ? { owner, target: found } : undefined;
}

/** Node tells where an ES module's syntax is wrong only when it prints the error itself. */
function locateSyntaxError(error) {
  if (error instanceof SyntaxError && !place(error)) {
    const scripts = fs.readFileSync(journal, 'utf8').split('\0').filter((file) => /\.m?js$/.test(file));
    for (const script of scripts.reverse().slice(0, 30)) {
      const { status, stderr } = spawnSync(process.execPath, ['--check', script], { env: {}, encoding: 'utf8' });
      if (status) throw Object.assign(error, { stack: stderr });
    }
  }
  throw error;
}

async function findFunction(file, name) {
  const module = await import(pathToFileURL(file).href).catch(locateSyntaxError);
  // What CommonJS exports arrives as `default`.
  const found = lookUp(module, name) ?? lookUp(module.default, name);
  if (found) return found;
  const known = Object.entries({ ...(typeof module.default === 'object' && module.default), ...module })
    .filter(([, value]) => typeof value === 'function')
    .map(([key]) => key);
  const listed = known.slice(0, 20).join(', ') || 'none';
  throw new Missing(`was not found: ${file} exports no function \`${name}\`. Its functions: ${listed}.`);
}

function chat(id, prompt, ...options) {
  return new Promise((resolve, reject) => {
    const job = jobs.get(id);
    // Not at once, in case the app retries for ever.
    if (!job) return setTimeout(reject, 100, new Abandoned('storygate gave up on this sample'));
    send({ kind: 'chat', id, chat: job.length, prompt: prompt ?? null, options });
    job.push({ resolve, reject });
  });
}

function call(found, { id, name, args, fields, optional, chat: chats }) {
  if (fields) return runApp(found, name, args, fields);
  const bound = found.target.bind(found.owner);
  if (chats) return bound(...args, chat.bind(null, id));
  return optional && bound.length > args.length ? bound(...args, optional) : bound(...args);
}

async function run(job) {
  const { id, file, name, seed, prefix } = job;
  const fail = (message, cause) => send({ kind: 'failed', id, message, cause });
  const sample = { prefix, failed: (error) => fail(describe(error)), bypassed: (host) => fail(host, 'bypass') };
  jobs.set(id, []);
  send({ kind: 'started', id });
  try {
    const key = `${file}:${name}`;
    if (!functions.has(key)) functions.set(key, seeded('import', () => findFunction(file, name)));
    const found = await functions.get(key);
    const value = 'args' in job ? await currentSample.run(sample, seeded, seed, () => call(found, job)) : null;
    send({ kind: 'returned', id, value });
  } catch (error) {
    fail(describe(error), error instanceof Missing ? 'missing' : undefined);
  }
}

function receive(message) {
  if (message.kind === 'call') run(message);
  else if (message.kind === 'reply') jobs.get(message.id)[message.chat].resolve(message.text);
  else if (message.kind === 'where') send({ kind: 'here', id: message.id });
  else {
    for (const { reject } of jobs.get(message.id)) reject(new Abandoned('storygate gave up on this sample'));
    jobs.delete(message.id);
  }
}

syncBuiltinESMExports(); // for the functions that network.mjs wraps
Error.stackTraceLimit = 50;
process.on('uncaughtException', (error) => {
  if (error instanceof Abandoned) return;
  const sample = currentSample.getStore();
  if (sample) sample.failed(error);
  else send({ kind: 'fatal', message: describe(error) });
});
process.on('exit', (code) => send({ kind: 'fatal', message: `exited with code ${code}${place(new Error())}.` }));
createInterface({ input: new Socket({ fd: Number(requests), writable: false }) })
  // One turn of the loop each, so a job is `started` only when the jobs before it have had their go.
  .on('line', (line) => setImmediate(receive, JSON.parse(line)))
  .on('close', () => process.kill(process.pid, 'SIGKILL'));
