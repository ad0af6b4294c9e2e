// Preloaded into every Node process of a side, so that neither `require` nor `import` reaches the checkout's code.
'use strict';
const Module = require('node:module');
const { pathToFileURL } = require('node:url');
const { isMainThread } = require('node:worker_threads');
const { ownFile, ownResolution } = require('./redirect.cjs');

const resolveFilename = Module._resolveFilename;
Module._resolveFilename = function (...args) {
  return ownFile(resolveFilename.apply(this, args));
};

if (Module.registerHooks) {
  Module.registerHooks({ resolve: (specifier, context, next) => ownResolution(next(specifier, context)) });
} else if (isMainThread) {
  Module.register?.('./hooks.mjs', pathToFileURL(__filename));
}
