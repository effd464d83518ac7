import { DEFAULT_CLUSTER, requireState } from '../../cluster/state.js';
import { InputError } from '../../errors.js';
import { runRecording } from '../../record/record.js';
import { reportOn } from '../../results/results.js';
import { duration } from '../../yaml/scalars.js';
import { defineCommand, one } from '../command.js';
import { connector, makesLocal, wantsLocal } from '../connect.js';
import { configFrom, requireLocalForKubeletFlags } from '../flags/kubelet.js';
import { recordingFlags } from '../flags/results.js';
import { localFlags } from '../flags/shared.js';
import { deliverReport, whileRecording } from '../output/results.js';

export default defineCommand({
  flags: {
    for: one(duration, 'Stop after this long (default: when the command after -- ends, or at Ctrl-C)'),
    ...localFlags,
    ...recordingFlags,
  },
  common: ['for', 'namespace', 'selector', 'local', 'html'],
  examples: [
    ['record --for 5m --html report.html', 'Watch the current context for five minutes'],
    [
      "record --expect 'scheduleSeconds.p99 < 5' -- ./load-test.sh",
      'Measure what a script does, and fail if pods wait too long',
    ],
  ],
  async run(values, terminal, words) {
    const command = words.length > 0 ? words : undefined;
    if (command && values.for !== undefined)
      throw new InputError('give --for or a command after --, not both');
    requireLocalForKubeletFlags(values);
    // With no command to fill it, a new cluster would have nothing to record.
    if (!command && wantsLocal(values)) requireState(values.cluster ?? DEFAULT_CLUSTER);
    const settings = await configFrom(values, terminal, makesLocal(values));
    if (settings.scheduler)
      terminal.say('The local cluster keeps this scheduler config until it is given another.');
    const recording = await whileRecording(values, terminal, (options) =>
      runRecording(connector(values, terminal, settings), {
        ...options,
        command,
        forMs: values.for,
        sharesInput: true,
        onStarted: () => terminal.say(`Recording.${command ? '' : ' Ctrl-C ends it, and gives the result.'}`),
      }),
    );
    return deliverReport(reportOn([{ name: 'record', data: recording }]), values, terminal);
  },
});
