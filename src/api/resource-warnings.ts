import { nearest, quote } from '../message.js';
import { parseQuantity, UNIT } from './quantity.js';

const STANDARD = ['cpu', 'memory', 'pods', 'ephemeral-storage', 'storage'];
const MEBIBYTE = 2n ** 20n * UNIT;

/** The resource of which this name is most likely a misspelling, if it is one. */
export function resourceMeantBy(name: string): string | undefined {
  if (STANDARD.includes(name) || name.includes('/')) return undefined;
  if (/^gpus?$/i.test(name)) return 'nvidia.com/gpu';
  return /^(mem|ram)$/i.test(name) ? 'memory' : nearest(name, STANDARD, 2);
}

/** What is wrong with the name of a resource that no pod could ask for. */
export function nameWarning(name: string): string | undefined {
  if (STANDARD.includes(name) || /\/|^(hugepages|attachable-volumes)-/.test(name)) return undefined;
  const meant = resourceMeantBy(name);
  const advice = meant
    ? `Did you mean "${meant}"?`
    : `A resource of your own needs a domain, as in example.com/${name}`;
  return `${quote(name)} is not a resource that a pod can request. ${advice}`;
}

/** The same amount, written with an exponent, which nobody does by mistake. */
export function explicitAmount(text: string): string {
  const [, digits = '0', zeros = ''] = /^(\d*[1-9])(0*)$/.exec(String(parseQuantity(text))) ?? [];
  return zeros.length >= 9 && zeros.length < 13
    ? `${digits}${zeros.slice(9)}e0`
    : `${digits}e${zeros.length - 9}`;
}

/** What is wrong with a valid quantity that nobody would mean for this resource. */
export function amountWarning(name: string, text: string): string | undefined {
  const [, number = '', suffix = ''] = /^([\d.]+)([a-zA-Z]*)$/.exec(text) ?? [];
  const amount = parseQuantity(text);
  if (amount === 0n || number === '') return undefined;
  if (/^[1-9]\d{0,2}\.000$/.test(number))
    return `${text} is ${number.slice(0, -4)}${suffix}. Did you mean ${text.replace('.', '')}?`;
  if (name === 'cpu' && /^[kKMGTPE]/.test(suffix))
    return `${text} of cpu is ${amount / UNIT} cores. Did you mean ${number}m?`;
  const isBytes = /^(memory|(ephemeral-)?storage|hugepages-.*)$/.test(name);
  if (!isBytes || amount >= MEBIBYTE) return undefined;
  if (suffix === 'm')
    return `${text} of ${name} is ${Number(number) / 1000} bytes. Did you mean ${number}Mi?`;
  if (suffix === '')
    return `${text} of ${name} is ${text} bytes. Did you mean ${text}${Number(number) < 128 ? 'Gi' : 'Mi'}?`;
  return undefined;
}
