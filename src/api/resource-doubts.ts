import { nearest, quote } from '../wording.js';
import { parseQuantity, UNIT } from './quantity.js';

const STANDARD = ['cpu', 'memory', 'pods', 'ephemeral-storage', 'storage'];
const MEBIBYTE = 2n ** 20n * UNIT;

/** What is wrong with the name of a resource that no pod could ask for. */
export function doubtName(name: string): string | undefined {
  if (STANDARD.includes(name) || /\/|^(hugepages|attachable-volumes)-/.test(name)) return undefined;
  const meant = /^gpus?$/i.test(name)
    ? 'nvidia.com/gpu'
    : /^(mem|ram)$/i.test(name)
      ? 'memory'
      : nearest(name, STANDARD, 2);
  const advice = meant
    ? `Did you mean "${meant}"?`
    : `A resource of your own needs a domain, as in example.com/${name}`;
  return `${quote(name)} is no resource that a pod can ask for. ${advice}`;
}

/** What is wrong with a valid quantity that nobody would mean for this resource. */
export function doubtAmount(name: string, text: string): string | undefined {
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
