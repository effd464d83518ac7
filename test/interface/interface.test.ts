// These reports show each change of the interface. One that breaks what the manual shows needs a step in CHANGELOG.md.
import { readFileSync } from 'node:fs';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { COMMANDS } from '../../src/cli/registry.js';
import { commandsOf } from '../support/commands.js';
import { inProject } from '../support/files.js';

test('the commands and their flags', async () => {
  const lines = (await commandsOf(COMMANDS)).flatMap(({ usage, flags }) => [
    usage,
    ...Object.entries(flags)
      .map(
        ([name, { alias, isSwitch }]) =>
          `${usage} --${name}${isSwitch ? '' : '='}${alias ? ` (${alias})` : ''}`,
      )
      .sort(),
  ]);
  await expect(`${lines.join('\n')}\n`).toMatchFileSnapshot('flags.txt');
});

test("every command has examples, and they use the command's own flags", async () => {
  for (const { usage, flags, examples } of await commandsOf(COMMANDS)) {
    expect(examples.length, usage).toBeGreaterThan(0);
    for (const [example] of examples)
      for (const [, flag] of example.split('|')[0].matchAll(/ --([a-z\d-]+)/g))
        expect(Object.keys(flags), example).toContain(flag);
  }
});

const entry = inProject('dist/index.d.ts');
const program = ts.createProgram([entry], {
  strict: true,
  module: ts.ModuleKind.NodeNext,
  types: [],
  skipLibCheck: true,
});

test('the exported types need no package but the one that is installed with them', () => {
  const imports = readFileSync(entry, 'utf8').matchAll(/^(\/\/ @ts-ignore\n)?import .*'(.*)';$/gm);
  expect([...imports].flatMap(([, isOptional, name]) => (isOptional ? [] : name))).toEqual(['zod']);
});

test('the exports and their types', async () => {
  const checker = program.getTypeChecker();
  const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry)));
  const typeOf = (alias) => {
    const symbol = checker.getAliasedSymbol(alias);
    return symbol.flags & ts.SymbolFlags.Function
      ? checker.getTypeOfSymbol(symbol)
      : checker.getDeclaredTypeOfSymbol(symbol);
  };
  const named = new Set(exported.map(typeOf));
  const isForeign = (symbol) =>
    symbol?.declarations?.some(
      (node) =>
        program.isSourceFileDefaultLibrary(node.getSourceFile()) ||
        node.getSourceFile().fileName.includes('@kubernetes'),
    );

  /** One line for each leaf, so that a change shows as the field that it is. */
  function linesOf(path, type, isRoot = false) {
    const parts = type.isUnion()
      ? type.types.filter(({ flags }) => !(flags & ts.TypeFlags.Undefined))
      : [type];
    const [only] = parts;
    const line = `${path}: ${checker.typeToString(type, undefined, ts.TypeFormatFlags.NoTruncation).replace(/ \| undefined$/, '')}`;
    if (parts.length > 1 || (named.has(only) && !isRoot)) return [line];
    if (checker.isArrayType(only)) return linesOf(`${path}[]`, checker.getTypeArguments(only)[0]);
    const isOwnObject =
      only.flags & (ts.TypeFlags.Object | ts.TypeFlags.Intersection) && !isForeign(only.symbol);
    const fields = isOwnObject ? only.getProperties().filter((field) => !isForeign(field)) : [];
    if (fields.length === 0) return [line];
    return fields.flatMap((field) =>
      linesOf(
        // The name of a symbol ends in a number that any new code can change.
        `${path}.${field.name.replace(/^__(@\w+)@\d+$/, '$1')}${field.flags & ts.SymbolFlags.Optional ? '?' : ''}`,
        checker.getTypeOfSymbol(field),
      ),
    );
  }

  const lines = exported.flatMap((alias) => linesOf(alias.name, typeOf(alias), true));
  // The compiler orders a union by where it first met each member, which any new code can change.
  const report = lines
    .sort()
    .join('\n')
    .replace(/"[^"]*"( \| "[^"]*")+/g, (union) => union.split(' | ').sort().join(' | '));
  await expect(`${report}\n`).toMatchFileSnapshot('exports.txt');
});
