import { isFields } from '../maps.js';

/** The path of each field that holds more than a zero value, which a server leaves out. Lists are passed through. */
export function fieldPathsOf(value: unknown, parent = '', paths = new Set<string>()): Set<string> {
  if (Array.isArray(value)) for (const item of value) fieldPathsOf(item, parent, paths);
  else if (isFields(value))
    for (const [key, inner] of Object.entries(value))
      fieldPathsOf(inner, parent ? `${parent}.${key}` : key, paths);
  else if (value)
    for (let end = parent.length; end > 0; end = parent.lastIndexOf('.', end - 1))
      paths.add(parent.slice(0, end));
  return paths;
}

/** The outermost of these paths that an object lacks as the server has stored it. */
export function droppedPaths(sent: Iterable<string>, stored: object): string[] {
  const kept = fieldPathsOf(stored);
  const dropped = new Set([...sent].filter((path) => !kept.has(path)));
  return [...dropped].filter((path) => !dropped.has(path.replace(/\.?[^.]*$/, '')));
}
