import { InputError } from '../errors.js';
import { quote } from '../message.js';

const DNS_LABEL = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;
const DNS_SUBDOMAIN = /^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;
const LABEL_TEXT = /^[A-Za-z0-9]([-\w.]{0,61}[A-Za-z0-9])?$/;

/** The name of a fleet, group, cluster or namespace. */
export function dnsLabel(text: string): string {
  if (DNS_LABEL.test(text)) return text;
  throw new InputError(
    `${quote(text)} is not a valid name: use up to 63 lower-case letters, digits and "-", with a letter or digit at each end`,
  );
}

export function isDnsSubdomain(text: string): boolean {
  return text.length <= 253 && DNS_SUBDOMAIN.test(text);
}

export function labelKey(text: string): string {
  const slash = text.indexOf('/');
  const prefixIsValid = slash < 0 || isDnsSubdomain(text.slice(0, slash));
  if (prefixIsValid && LABEL_TEXT.test(text.slice(slash + 1))) return text;
  throw new InputError(
    `${quote(text)} is not a valid key: use up to 63 letters, digits, "-", "_" and ".", after an optional prefix such as example.com/`,
  );
}

/** Checks an annotation's key, which follows the rule of a label's key but may have upper case. */
export function annotationKey(text: string): string {
  labelKey(text.toLowerCase());
  return text;
}

export function isLabelValue(text: string): boolean {
  return text === '' || LABEL_TEXT.test(text);
}

export function labelValue(text: string): string {
  if (isLabelValue(text)) return text;
  throw new InputError(
    `${quote(text)} is not a valid label value: use up to 63 letters, digits, "-", "_" and ".", with a letter or digit at each end`,
  );
}

/** The rule that names of every kind share, which keeps a name from changing a request's path. */
export function objectName(text: string): string {
  if (/^[^/%]{1,253}$/.test(text) && text !== '.' && text !== '..') return text;
  throw new InputError(`${quote(text)} is not a valid name: use up to 253 characters, without "/" or "%"`);
}
