import { entryOf, type Fields } from '../maps.js';
import type { SingleWrite } from '../write/single-writes.js';
import type { PlannedObject } from './planned-state.js';

interface LiveCopy {
  isPresent: boolean;
  /** Its values, if an `update` has changed them. */
  values?: Fields;
  /** The end of its latest write. */
  written?: Promise<unknown>;
}

/** What a play has done to each copy so far. Steps that run together learn of each other's writes from this. */
export class LiveCopies {
  readonly #copies = new Map<PlannedObject, LiveCopy>();

  of(member: PlannedObject): LiveCopy {
    return entryOf(this.#copies, member, () => ({ isPresent: !member.isAdded }));
  }

  /** The write of a member, as it is when the write is due. A member that has not come yet, or has gone, is not churned. */
  writeOf(action: SingleWrite['action'], member: PlannedObject, dueMs?: number): SingleWrite {
    const { group, index } = member;
    const copy = this.of(member);
    return {
      ...{ action, group, index, dueMs },
      objects() {
        if (action === 'apply' || action === 'delete') copy.isPresent = action === 'apply';
        else if (!copy.isPresent) return [];
        return group.objectsAt(index, copy.values);
      },
      inTurn(write) {
        const writing = (copy.written ?? Promise.resolve()).then(write);
        copy.written = writing.catch(() => undefined);
        return writing;
      },
    };
  }
}
