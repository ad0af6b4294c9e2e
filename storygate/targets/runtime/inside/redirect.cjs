// A borrowed package lives in the checkout, so its own imports can lead to the checkout's project code.
'use strict';
const { appendFileSync, existsSync, readFileSync, realpathSync } = require('node:fs');
const { createRequire } = require('node:module');
const { fileURLToPath, pathToFileURL } = require('node:url');

const plan = process.env.STORYGATE_GUARD ? JSON.parse(readFileSync(process.env.STORYGATE_GUARD, 'utf8')) : {};
const { STORYGATE_JOURNAL: journal, STORYGATE_TREE: tree } = process.env;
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
  if (journal && within(file, tree) && !noted.has(file)) {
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

/** Next.js's bundler drops an import of `server-only`, a marker that is missing or throws elsewhere. Any module will do. */
const ownSpecifier = (specifier) => (specifier === 'server-only' && process.env.STORYGATE_RECORDER ? __filename : specifier);

const pathOf = (url) => (url?.startsWith('file:') ? fileURLToPath(url) : '');

/**
 * Where to resolve a project package from when a borrowed one asks for it, since head may have moved it or changed its
 * exports. Undefined for any other request, and when the asker has a published package of that name beside it.
 */
function ownImporter(specifier, importer) {
  const [name] = specifier.match(/^(@[^/]+\/)?[^/]*/);
  if (!importer || !Object.hasOwn(plan.packages ?? {}, name) || within(importer, plan.tree)) return undefined;
  const places = createRequire(importer).resolve.paths(name) ?? [];
  const installed = places.map((modules) => `${modules}/${name}`).find(existsSync);
  const found = installed && `${realpathSync(installed)}/`;
  return found && counterpart(found) === found ? undefined : `${plan.packages[name]}/package.json`;
}

function ownContext(specifier, context) {
  const importer = ownImporter(specifier, pathOf(context.parentURL));
  return importer ? { ...context, parentURL: pathToFileURL(importer).href } : context;
}

function ownResolution(resolved) {
  const file = pathOf(resolved.url);
  if (!file) return resolved;
  const url = new URL(resolved.url);
  const own = ownFile(file);
  return own === file ? resolved : { url: pathToFileURL(own).href + url.search + url.hash, shortCircuit: true };
}

module.exports = { note, ownContext, ownFile, ownImporter, ownResolution, ownSpecifier };
