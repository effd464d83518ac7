import { execFileSync } from 'node:child_process';

/** The command lines of the live processes that mention this text, as `ps` has them. */
export const processesWith = (text) =>
  execFileSync('ps', ['-A', '-ww', '-o', 'args='], { encoding: 'utf8' })
    .split('\n')
    .filter((line) => line.includes(text));

/** The pids of a process's guards. */
export const guardsOf = (pid) =>
  execFileSync('ps', ['-ww', '-o', 'pid=,args=', '--ppid', String(pid)], { encoding: 'utf8' })
    .split('\n')
    .filter((line) => line.includes('guard.js'))
    .map((line) => parseInt(line));
