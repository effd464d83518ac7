import type { CreateOptions } from './create.js';

type Dialogue = Pick<CreateOptions, 'confirm' | 'onWarning'>;

/** Work that writes many times would repeat the same warnings and the same question. */
export function askingOnce({ confirm, onWarning }: Dialogue): Dialogue {
  const said = new Set<string>();
  let answer: boolean | Promise<boolean> | undefined;
  return {
    confirm: (question) => (answer ??= confirm?.(question) ?? false),
    onWarning(message) {
      if (!said.has(message)) onWarning?.(message);
      said.add(message);
    },
  };
}
