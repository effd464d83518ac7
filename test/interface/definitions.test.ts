// zod's own types lose the descriptions of fields, so the library's are made from the JSON Schema. `-u` renews them.
import { compile } from 'json-schema-to-typescript';
import { format, resolveConfig } from 'prettier';
import ts from 'typescript';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { fleetSchema } from '../../src/config/fleet/schema.js';
import { lifecycleSchema } from '../../src/config/lifecycle-schema.js';
import { scenarioSchema } from '../../src/config/scenario-schema.js';
import { inProject } from '../support/files.js';

const FILE = inProject('src/library/definitions.ts');
const INDEX_SIGNATURE = /\{\s*\[k: string\]:([^;{]*);\s*\}/g;
const named = (id, description, spec) => z.strictObject(spec.shape).meta({ id, description });
const schema = z.toJSONSchema(
  z.union([
    named('FleetSpecDefinition', 'The `spec` of a Fleet.', fleetSchema.shape.spec.unwrap()),
    named('LifecycleDefinition', 'The `spec` of a PodLifecycle.', lifecycleSchema.shape.spec),
    named('ScenarioSpecDefinition', 'The `spec` of a Scenario.', scenarioSchema.shape.spec),
  ]),
  { io: 'input', target: 'draft-7' },
);

function* undescribed(part, path = '') {
  if (typeof part !== 'object' || part === null) return;
  for (const [name, field] of Object.entries(part.properties ?? {}))
    if (!field.description) yield `${path}/${name}`;
  for (const [key, inner] of Object.entries(part)) yield* undescribed(inner, `${path}/${key}`);
}

test('every field of a definition has a description', () => {
  expect([...undescribed(schema)]).toEqual([]);
});

test('the package gives an editor the description of a field, however deep', () => {
  const program = ts.createProgram([inProject('dist/index.d.ts')], {
    module: ts.ModuleKind.NodeNext,
    types: [],
  });
  const checker = program.getTypeChecker();
  const exported = checker.getExportsOfModule(
    checker.getSymbolAtLocation(program.getSourceFile(inProject('dist/index.d.ts'))),
  );
  const hover = (name, ...path) => {
    let [field, type] = [
      undefined,
      checker.getDeclaredTypeOfSymbol(checker.getAliasedSymbol(exported.find((each) => each.name === name))),
    ];
    for (const key of path) {
      field = type.getProperty(key);
      type = checker.getNonNullableType(checker.getTypeOfSymbol(field));
      type = checker.isArrayType(type) ? type.getNumberIndexType() : type;
    }
    return ts.displayPartsToString(field.getDocumentationComment(checker));
  };
  expect(hover('FleetDefinition', 'nodes', 'taints', 'effect')).toContain('pods that do not tolerate it');
  expect(hover('ScenarioDefinition', 'steps', 'repeat', 'steps', 'scale', 'rate')).toContain('a second');
  expect(hover('LifecycleDefinition', 'rules', 'failure', 'share')).toContain('end in failure');
  expect(hover('ControllerDefinition', 'install')).toContain('manifests');
});

test("the library's definitions are those of the schemas", async () => {
  const types = await compile(structuredClone(schema), 'Definition', {
    bannerComment: '',
    ignoreMinAndMaxItems: true,
  });
  const text =
    `// Made from the schemas in config/. To renew it: npx vitest run test/interface -u\n\n${types}`
      .replace(/^export type Definition = .*;\n/m, '')
      .replace(/\/\*\*\n +\* (.*)\n +\*\//g, '/** $1 */')
      // Twice, for a map in a map.
      .replace(INDEX_SIGNATURE, 'Record<string, $1>')
      .replace(INDEX_SIGNATURE, 'Record<string, $1>');
  await expect(await format(text, { ...(await resolveConfig(FILE)), filepath: FILE })).toMatchFileSnapshot(
    FILE,
  );
});
