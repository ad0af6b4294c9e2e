// The guard for `import`, on versions of Node that run such hooks in a thread of their own.
import { createRequire } from 'node:module';

const { ownContext, ownResolution, ownSpecifier } = createRequire(import.meta.url)('./redirect.cjs');

export async function resolve(specifier, context, next) {
  return ownResolution(await next(ownSpecifier(specifier), ownContext(specifier, context)));
}
