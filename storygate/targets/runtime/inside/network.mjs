// Watches an app's requests: tells the recorder which sample made each, and stops model calls that pass it by.
import { AsyncLocalStorage } from 'node:async_hooks';
import http from 'node:http';
import https from 'node:https';

const { STORYGATE_RECORDER: recorder, STORYGATE_MODEL_ROUTES: routes } = process.env;
// The AI SDK's Google provider reads no variable for its address. Nor do its older ones, or a plain `fetch`.
const PROVIDERS = Object.entries({
  'https://generativelanguage.googleapis.com': process.env.GOOGLE_GEMINI_BASE_URL,
  'https://api.openai.com/v1': process.env.OPENAI_BASE_URL,
  'https://api.anthropic.com': process.env.ANTHROPIC_BASE_URL,
});

/** The sample whose code is running: `{ prefix, bypassed, failed }`. */
export const currentSample = new AsyncLocalStorage();

function destination(address, method) {
  const sample = currentSample.getStore();
  if (address.startsWith(recorder)) return (sample?.prefix ?? recorder) + address.slice(recorder.length);
  const url = URL.canParse(address) && new URL(address);
  if (url && method?.toUpperCase() === 'POST' && new RegExp(routes).test(url.pathname)) {
    sample?.bypassed(url.host);
    throw new Error("this model call passes storygate's recorder by");
  }
  return address;
}

function redirected(address) {
  const [provider, own] = PROVIDERS.find(([start]) => address.startsWith(`${start}/`)) ?? ['', ''];
  return own + address.slice(provider.length);
}

function watchFetch() {
  const { fetch } = globalThis;
  globalThis.fetch = async (input, init) => {
    const isRequest = input instanceof Request;
    const address = isRequest ? input.url : String(input);
    const own = destination(redirected(address), init?.method ?? input.method);
    if (own === address) return fetch(input, init);
    return fetch(isRequest ? new Request(own, input) : own, init);
  };
}

/** Older SDKs use node-fetch or axios, which give `request` its options as one object. */
function watchRequests(module, protocol) {
  const { request } = module;
  module.request = function (options, ...rest) {
    if (typeof options?.path !== 'string') return request.call(this, options, ...rest);
    const origin = `${protocol}//${options.hostname ?? options.host}${options.port ? `:${options.port}` : ''}`;
    const own = destination(origin + options.path, options.method);
    const path = own.startsWith(origin) ? own.slice(origin.length) : options.path;
    return request.call(this, { ...options, path }, ...rest);
  };
}

if (recorder) {
  watchFetch();
  watchRequests(http, 'http:');
  watchRequests(https, 'https:');
}
