import { hash } from 'node:crypto';

/** Bytes that depend on the key alone, on every machine and in every release. */
export function seededBytes(...key: (string | number)[]): Buffer {
  return hash('sha256', key.join('\n'), 'buffer');
}

/** A number in [0, 1) that depends on the key alone. */
export function seededFraction(...key: (string | number)[]): number {
  return fractionOf(seededBytes(...key));
}

export function fractionOf(bytes: Buffer): number {
  return bytes.readUIntBE(0, 6) / 2 ** 48;
}
