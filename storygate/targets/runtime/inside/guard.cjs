// Preloaded into every Node process of a side, so that neither `require` nor `import` reaches the checkout's code.
'use strict';
const Module = require('node:module');
const { pathToFileURL } = require('node:url');
const { isMainThread } = require('node:worker_threads');
const { ownContext, ownFile, ownImporter, ownResolution } = require('./redirect.cjs');

const resolveFilename = Module._resolveFilename;
Module._resolveFilename = function (request, parent, ...rest) {
  const importer = ownImporter(request, parent?.filename);
  if (importer) return Module.createRequire(importer).resolve(request);
  return ownFile(resolveFilename.call(this, request, parent, ...rest));
};

if (Module.registerHooks) {
  Module.registerHooks({
    resolve: (specifier, context, next) => ownResolution(next(specifier, ownContext(specifier, context))),
  });
} else if (isMainThread) {
  Module.register?.('./hooks.mjs', pathToFileURL(__filename));
}
