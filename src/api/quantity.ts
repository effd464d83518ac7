import { InputError } from '../errors.js';
import { quote } from '../message.js';

/** Amounts are exact: a count of billionths, the finest step that Kubernetes keeps. */
export const UNIT = 10n ** 9n;

const BINARY = ['Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];
const DECIMAL = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];
const QUANTITY = /^\+?(?=\.?\d)(\d{0,30})(?:\.(\d{0,30}))?(?:([KMGTPE]i|[numkMGTPE])|[eE]([-+]?\d{1,2}))?$/;

export function isQuantity(text: string): boolean {
  return QUANTITY.test(text);
}

export function parseQuantity(text: string): bigint {
  const match = QUANTITY.exec(text);
  if (!match) throw new InputError(`expected a quantity such as 4, 500m or 16Gi, but got ${quote(text)}`);
  const [, whole = '', fraction = '', suffix = '', exponent = '0'] = match;
  const digits = BigInt(whole + fraction) * 1024n ** BigInt(BINARY.indexOf(suffix) + 1);
  const power =
    3 * DECIMAL.indexOf(BINARY.includes(suffix) ? '' : suffix) + Number(exponent) - fraction.length;
  if (power >= 0) return digits * 10n ** BigInt(power);
  // Kubernetes rounds up what is finer than it keeps.
  const divisor = 10n ** BigInt(-power);
  return (digits + divisor - 1n) / divisor;
}

/** The shortest exact form, with binary suffixes if `like` has one, as Kubernetes prints a result. */
export function formatQuantity(amount: bigint, like = ''): string {
  if (amount === 0n) return '0';
  const binary = like.endsWith('i') && amount % UNIT === 0n;
  const [suffixes, step] = binary ? [['', ...BINARY], 1024n] : [DECIMAL, 1000n];
  let digits = binary ? amount / UNIT : amount;
  let place = 0;
  for (; place < suffixes.length - 1 && digits % step === 0n; place++) digits /= step;
  return `${digits}${suffixes[place] ?? ''}`;
}

/** A quantity as a floating-point number, for shares and comparisons where exactness does not matter. */
export function quantityAsNumber(text: string): number {
  return Number(parseQuantity(text)) / Number(UNIT);
}
