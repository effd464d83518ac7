import { keyOf, type Metadata } from '../../api/object.js';
import type { SideEffect } from '../../config/side-effects.js';
import { type Message, message, option } from '../../message.js';
import { formatCount } from '../../wording.js';

/** One way in which a fleet would affect what is not its own. */
export interface Finding {
  /** What would happen, as a sentence that a list of objects follows. */
  problem: string;
  /** Such as `Service shop/web`. With none, there is no such problem. */
  objects: string[];
}

const NAMED = 5;

export function describeFinding({ problem, objects }: Finding, effect: SideEffect): Message {
  const names = [...new Set(objects)];
  const more = names.length > NAMED ? ` and ${formatCount(names.length - NAMED)} more` : '';
  return message`${problem}: ${names.slice(0, NAMED).join(', ')}${more}. To allow that, pass ${option('allow', effect)}`;
}

export function nameOfObject({ kind, metadata }: { kind: string; metadata: Metadata }): string {
  return `${kind} ${keyOf(metadata)}`;
}
