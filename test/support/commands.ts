/** Every command that can be run, loaded, with the words of its parents before its usage. */
export async function commandsOf(entries, parent = '') {
  const commands = [];
  for (const { usage, load, children = [] } of entries) {
    if (load) commands.push({ usage: parent + usage, ...(await load()) });
    commands.push(...(await commandsOf(children, `${usage} `)));
  }
  return commands;
}
