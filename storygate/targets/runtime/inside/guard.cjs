// Preloaded into every Node process of a side, so that neither `require` nor `import` reaches the checkout's code,
// and so that the files which it reads are known.
'use strict';
const fs = require('node:fs');
const Module = require('node:module');
const { resolve } = require('node:path');
const { fileURLToPath, pathToFileURL } = require('node:url');
const { isMainThread } = require('node:worker_threads');
const { note, ownContext, ownFile, ownImporter, ownResolution, ownSpecifier } = require('./redirect.cjs');

const resolveFilename = Module._resolveFilename;
Module._resolveFilename = function (request, parent, ...rest) {
  const importer = ownImporter(request, parent?.filename);
  if (importer) return Module.createRequire(importer).resolve(request);
  return ownFile(resolveFilename.call(this, ownSpecifier(request), parent, ...rest));
};

if (Module.registerHooks) {
  Module.registerHooks({
    resolve: (specifier, context, next) => ownResolution(next(ownSpecifier(specifier), ownContext(specifier, context))),
  });
} else if (isMainThread) {
  Module.register?.('./hooks.mjs', pathToFileURL(__filename));
}

/** Data files count as prompt files too. Loaders read manifests for their own ends. */
function noteReads(owner, name) {
  const read = owner[name];
  owner[name] = function (file, ...rest) {
    const path = file instanceof URL && file.protocol === 'file:' ? fileURLToPath(file) : file;
    if (typeof path === 'string' && !/(package|tsconfig[^/]*)\.json$/.test(path)) note(resolve(path));
    return read.call(this, file, ...rest);
  };
}

for (const name of ['readFileSync', 'readFile', 'createReadStream', 'open', 'openSync']) noteReads(fs, name);
for (const name of ['readFile', 'open']) noteReads(fs.promises, name);
Module.syncBuiltinESMExports();
