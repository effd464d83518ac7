/**
 * Writes JSON data as YAML that means the same to YAML 1.1 (kubectl) and 1.2.
 * General YAML writers are twenty times slower than the rest of rendering put together.
 */
export function emitYaml(value: object): string {
  return block(value, '').slice(1) + '\n';
}

/** Frozen parts are shared by all objects of a group, so they are written once. */
const written = new WeakMap<object, { indent: string; text: string }>();

/** The lines of a map or list that is not empty, each after a line break. */
function block(value: object, indent: string): string {
  const known = written.get(value);
  if (known?.indent === indent) return known.text;
  let text = '';
  const inner = `${indent}  `;
  if (Array.isArray(value)) {
    for (const item of value as unknown[]) text += `\n${indent}- ${child(item ?? null, inner).trimStart()}`;
  } else {
    for (const key of Object.keys(value)) {
      const field = (value as Record<string, unknown>)[key];
      if (field !== undefined) text += `\n${indent}${keyText(key, indent)}:${child(field, inner)}`;
    }
  }
  if (Object.isFrozen(value)) written.set(value, { indent, text });
  return text;
}

function child(value: unknown, indent: string): string {
  if (typeof value === 'string') return ` ${scalar(value)}`;
  if (typeof value !== 'object' || value === null) return ` ${JSON.stringify(value)}`;
  return block(value, indent) || (Array.isArray(value) ? ' []' : ' {}');
}

function keyText(key: string, indent: string): string {
  const text = scalar(key);
  // YAML looks no further than 1,024 characters for the colon of a plain key.
  return text.length > 250 ? `? ${text}\n${indent}` : text;
}

const PLAIN = /^(?!(?:y|n|yes|no|on|off|true|false|null|e[-+]?\d+)$)[a-z][\w./-]*$/i;
/** What JSON leaves as it is, but YAML refuses or takes for a line break. */
const UNPRINTABLE = /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g;

/** Most keys and values recur in every object. */
const scalars = new Map<string, string>();

function scalar(text: string): string {
  let result = scalars.get(text);
  if (result === undefined) {
    result = PLAIN.test(text) ? text : escapeUnprintable(JSON.stringify(text));
    if (scalars.size >= 1000) scalars.clear();
    if (text.length <= 4096) scalars.set(text, result);
  }
  return result;
}

export function escapeUnprintable(json: string): string {
  return json.replace(
    UNPRINTABLE,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
