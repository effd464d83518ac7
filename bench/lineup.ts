import type { Contender, Sample } from './measure.js';
import { CLI, cliOf } from './testbed.js';

export interface Settings {
  rounds: number;
  count: number;
  /** Another checkout, already built, that takes the place of the peers. */
  against?: string;
  /** A folder with kwok's programs and kube-burner, to look in before PATH. */
  peers?: string;
  /** Chooses among the entrants of `race`, and the jobs of `large`, by their names. */
  only: RegExp;
  /** How long `large` leaves its cluster alone. */
  holdMinutes: number;
}

/** A contender that some build of fake-nodes plays. */
export interface Own {
  name: string;
  runWith: (cli: string[]) => Promise<Sample>;
}

/** Who races: this build and its peers, or this build and another. */
export function lineUp({ against }: Settings, entrants: (Own | Contender)[]): Contender[] {
  return entrants.flatMap((entrant) => {
    if (!('runWith' in entrant)) return against === undefined ? [entrant] : [];
    const { name, runWith } = entrant;
    const other =
      against === undefined ? [] : [{ name: `${name}, other build`, run: () => runWith(cliOf(against)) }];
    return [...other, { name, run: () => runWith(CLI) }];
  });
}
