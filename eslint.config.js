import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

const FEATURES = [
  'simulate',
  'write',
  'bench',
  'status',
  'outage',
  'clone',
  'deploy',
  'snapshot',
  'record',
  'scenario',
  'fit',
];
const BASE = ['api', 'yaml', 'config', 'fleet', 'kube'];

/** Each folder of src/, and the folders that it may import. docs/architecture.md gives the reasons. */
const LAYERS = {
  api: [],
  yaml: [],
  stats: [],
  report: [],
  'go-template': [],
  stage: ['api', 'yaml', 'go-template'],
  config: ['api', 'yaml', 'stage'],
  template: ['api', 'yaml'],
  fleet: ['api', 'yaml', 'config', 'template'],
  kube: ['api', 'yaml'],
  observe: BASE,
  cluster: BASE,
  simulate: [...BASE, 'cluster', 'stage'],
  direct: [...BASE, 'cluster', 'simulate'],
  write: [...BASE, 'stats', 'observe', 'cluster', 'direct'],
  bench: [...BASE, 'stats', 'observe', 'cluster', 'write', 'report'],
  status: [...BASE, 'stats', 'observe', 'cluster'],
  outage: [...BASE, 'stats', 'observe', 'cluster', 'simulate', 'write'],
  record: [...BASE, 'stats', 'observe', 'report'],
  scenario: [...BASE, 'stats', 'observe', 'cluster', 'simulate', 'write', 'outage', 'record'],
  clone: BASE,
  fit: [...BASE, 'stats', 'observe', 'cluster'],
  deploy: [...BASE, 'stage', 'template', 'write'],
  snapshot: [...BASE, 'cluster', 'stage'],
  library: [...BASE, 'cluster', ...FEATURES],
  cli: [...BASE, 'cluster', 'report', ...FEATURES],
};
const OFFLINE = ['api', 'yaml', 'stats', 'report', 'go-template', 'stage', 'config', 'template', 'fleet'];

/** All that the two faces may call in a feature: its entry, and what reads or words its results. */
const DOORS = [
  ...FEATURES.map((feature) => `${feature}/${feature}`),
  'fit/result',
  'write/(remove|tally)',
  'bench/(result|merge|gates|tables|page)',
  'record/(result|files|expect|report|page|wording)',
];

const forbidImport = (regex, message) =>
  ['ImportDeclaration', 'ImportExpression', 'ExportNamedDeclaration'].map((node) => ({
    selector: `${node}[source.value=/${regex.replaceAll('/', '\\u002f')}/]`,
    message,
  }));

function importRules(layer, allowed) {
  const others = Object.keys(LAYERS).filter((other) => other !== layer && !allowed.includes(other));
  const pastDoor = `^(\\.\\./)+(?=(${FEATURES.join('|')})/)(?!(${DOORS.join('|')})\\.js)`;
  return [
    ...forbidImport(
      `^(\\.\\./)+(${others.join('|')})/`,
      `${layer} may import only: ${allowed.join(', ') || 'the files of src/ itself'}.`,
    ),
    ...(OFFLINE.includes(layer)
      ? forbidImport('^(undici|node:(https?|http2|net|tls|dns))$', `${layer} never touches the network.`)
      : []),
    ...(['library', 'cli'].includes(layer)
      ? forbidImport(pastDoor, "Call the feature's entry function, so that both faces do the same.").map(
          (rule) => ({ ...rule, selector: `${rule.selector}:not([importKind=type], [exportKind=type])` }),
        )
      : []),
  ];
}

const layerRules = [
  ...Object.entries(LAYERS).map(([layer, allowed]) => ({
    files: [`src/${layer}/**`],
    rules: { 'no-restricted-syntax': ['error', ...importRules(layer, allowed)] },
  })),
  {
    files: ['src/*.ts'],
    ignores: ['src/index.ts'],
    rules: {
      'no-restricted-syntax': [
        'error',
        ...forbidImport('^\\./.*/', 'Every folder may import this file, so it imports none.'),
      ],
    },
  },
  {
    files: ['src/**'],
    ignores: ['src/cli/**'],
    rules: {
      'no-console': 'error',
      'no-restricted-properties': [
        'error',
        ...['argv', 'exit', 'exitCode', 'stdout', 'stderr'].map((property) => ({
          object: 'process',
          property,
          message: 'Only cli may.',
        })),
      ],
    },
  },
];

export default defineConfig(
  { ignores: ['dist', 'bench/.build'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['templates/*.js'], languageOptions: { globals: { ...globals.browser, uPlot: 'readonly' } } },
  { files: ['test/**/*.ts', 'examples/**/*.ts', '*.ts'], extends: [typescript.configs.recommended] },
  {
    files: ['src/**/*.ts', 'bench/**/*.ts'],
    extends: [typescript.configs.strictTypeChecked, typescript.configs.stylisticTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/no-unused-vars': ['error', { varsIgnorePattern: '^_', argsIgnorePattern: '^_' }],
      // Kubernetes and shells write '' and 0 for what is not set.
      '@typescript-eslint/prefer-nullish-coalescing': [
        'error',
        { ignorePrimitives: { string: true, number: true } },
      ],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
    },
  },
  layerRules,
);
