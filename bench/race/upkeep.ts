import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

export interface Upkeep {
  /** Of one core. */
  percent: number;
  /** Resident, at the end. */
  megabytes: number;
}

/** What each process costs over so many seconds, by Linux's own account. */
export async function upkeepOf(pids: number[], seconds: number): Promise<Upkeep[]> {
  const before = pids.map(ticksOf);
  await sleep(seconds * 1000);
  return pids.map((pid, index) => ({
    // A tick is a hundredth of a second.
    percent: (ticksOf(pid) - (before[index] ?? 0)) / seconds,
    megabytes: Number(/^VmRSS:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024,
  }));
}

export function total(upkeeps: Upkeep[], field: keyof Upkeep): number {
  return upkeeps.reduce((sum, upkeep) => sum + upkeep[field], 0);
}

function ticksOf(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1]?.split(' ') ?? [];
  return Number(fields[11]) + Number(fields[12]);
}
