// Gives each call its own Math.random, so calls that run at once stay repeatable.
import { AsyncLocalStorage } from 'node:async_hooks';
import { createHash } from 'node:crypto';

function generator(seed) {
  let drawn = 0;
  return () => createHash('sha256').update(`${seed} ${drawn++}`).digest().readUIntBE(0, 6) / 2 ** 48;
}

const current = new AsyncLocalStorage();
const outsideCalls = generator('outside');
Math.random = () => (current.getStore() ?? outsideCalls)();

export const seeded = (seed, work) => current.run(generator(seed), work);
