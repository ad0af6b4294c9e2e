// A borrowed package lives in the checkout, so its own imports can lead to the checkout's project code.
'use strict';
const { appendFileSync, existsSync } = require('node:fs');
const { fileURLToPath, pathToFileURL } = require('node:url');

const plan = JSON.parse(process.env.STORYGATE_GUARD ?? '{}');
const journal = process.env.STORYGATE_JOURNAL;
const noted = new Set();
const within = (file, folder) => file.startsWith(`${folder}/`);

function counterpart(file) {
  if (!plan.tree || within(file, plan.tree) || within(file, __dirname)) return file;
  for (const [from, to] of [...plan.copies, [plan.checkout, plan.tree]]) {
    const rest = file.slice(from.length);
    if (within(file, from) && !/\/(node_modules|site-packages)\//.test(rest)) return to + rest;
  }
  return file;
}

function note(file) {
  if (journal && within(file, plan.tree) && !noted.has(file)) {
    noted.add(file);
    appendFileSync(journal, `${file}\0`);
  }
}

/** This side's version of a resolved file. */
function ownFile(file) {
  const own = counterpart(file);
  if (own !== file && !existsSync(own)) {
    throw Object.assign(new Error(`Cannot find module '${own}' at this commit`), { code: 'MODULE_NOT_FOUND' });
  }
  note(own);
  return own;
}

function ownResolution(resolved) {
  if (!resolved.url.startsWith('file:')) return resolved;
  const url = new URL(resolved.url);
  const file = fileURLToPath(url);
  const own = ownFile(file);
  return own === file ? resolved : { url: pathToFileURL(own).href + url.search + url.hash, shortCircuit: true };
}

module.exports = { note, ownFile, ownResolution };
