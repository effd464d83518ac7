import { InputError } from '../errors.js';
import { quote } from '../message.js';
import { seededFraction } from '../random.js';

/** Part `index` of `count`, from 0. */
export interface Shard {
  index: number;
  count: number;
}

export const MAX_SHARDS = 1024;

export function parseShard(text: string): Shard {
  const [index = NaN, count = NaN] = /^\d+\/\d+$/.test(text) ? text.split('/').map(Number) : [];
  if (index < count && count <= MAX_SHARDS) return { index, count };
  throw new InputError(
    `expected i/n with i from 0 to n-1 and n up to ${MAX_SHARDS}, such as 0/4, but got ${quote(text)}`,
  );
}

/** A name alone decides its shard, so processes split the work with no coordinator. */
export function inShard(name: string, shard: Shard | undefined): boolean {
  return !shard || Math.floor(seededFraction(name) * shard.count) === shard.index;
}
