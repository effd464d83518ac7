import type { Warn } from '../message.js';
import type { Fold } from './transition.js';

/** For whoever reports times: says when they cannot be trusted. */
export function warnOfGaps(onWarning: Warn | undefined): Fold {
  return {
    add(transition) {
      if (transition.type !== 'gap') return;
      const seconds = ((transition.at - transition.since) / 1000).toFixed(1);
      onWarning?.(
        `the watch of ${transition.kind}s broke off for ${seconds} s, so times may be that much too long`,
      );
    },
  };
}
