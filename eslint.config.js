import { dirname, join, relative } from 'node:path';
import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

const FEATURES = [
  'kubelet',
  'write',
  'bench',
  'status',
  'outage',
  'clone',
  'deploy',
  'record',
  'scenario',
  'fit',
];
const BASE = ['api', 'yaml', 'config', 'fleet', 'kube'];
const MEASURING = [...BASE, 'stats', 'observe', 'cluster'];

/** Each folder of src/, and the folders that it may import. docs/architecture.md gives the reasons. */
const LAYERS = {
  api: [],
  yaml: [],
  stats: [],
  'stages/go-template': [],
  'stages/compile': ['api', 'yaml', 'stages/go-template'],
  config: ['api', 'yaml', 'stats', 'stages/compile'],
  template: ['api', 'yaml', 'stats'],
  fleet: ['api', 'yaml', 'config', 'template'],
  results: ['api', 'yaml', 'config', 'stats'],
  kube: ['api', 'yaml'],
  observe: BASE,
  cluster: [...BASE, 'stages/compile'],
  'stages/controller': [...BASE, 'stages/compile', 'kubelet'],
  kubelet: [...BASE, 'stats', 'observe', 'cluster', 'stages/controller'],
  write: [...MEASURING, 'kubelet'],
  bench: [...MEASURING, 'kubelet', 'write', 'results'],
  status: MEASURING,
  outage: [...MEASURING, 'kubelet', 'write'],
  record: [...MEASURING, 'results'],
  scenario: [...MEASURING, 'template', 'kubelet', 'write', 'outage', 'record', 'results'],
  clone: BASE,
  fit: MEASURING,
  deploy: [...BASE, 'stages/compile', 'template', 'write'],
  library: [...BASE, 'cluster', 'results', ...FEATURES],
  cli: [...BASE, 'cluster', 'results', ...FEATURES],
};
const OFFLINE = Object.keys(LAYERS).slice(0, Object.keys(LAYERS).indexOf('kube'));

/** These call another feature only through its entry files, so that all do the same. They may name its types. */
const ENTRIES = [
  ...FEATURES.map((feature) => `${feature}/${feature}`),
  'write/remove-fleet',
  'write/engine/tally',
];
const CALLERS = {
  library: ENTRIES,
  cli: ENTRIES,
  // A step works on a connection that is open already, with a fleet that the play has checked.
  scenario: [
    ...ENTRIES,
    ...[
      'apply',
      'create',
      'delete',
      'prerequisites',
      'removal/dependents',
      'single-writes',
      'temporary-fleets',
      'wait',
    ].map((name) => `write/${name}`),
    'kubelet/ensure',
    'outage/drain',
    'outage/saved-nodes',
    'record/command',
    'record/session',
    // A controller is measured from its own start, which comes before that of the recording.
    ...['http-get', 'measured-process', 'process-tree', 'request-counts', 'request-log', 'scrape'].map(
      (name) => `record/usage/${name}`,
    ),
  ],
};

/** What is wrong with an import. Both paths are below src/, and have no extension. */
function findImportProblem(importer, imported, isType) {
  const [from, to] = [importer, imported].map((path) =>
    Object.keys(LAYERS).find((layer) => path.startsWith(`${layer}/`)),
  );
  if (!to || from === to || importer === 'index') return undefined;
  if (!from) return 'Every folder may import this file, so it imports none.';
  if (!LAYERS[from].includes(to))
    return `${from} may import only: ${LAYERS[from].join(', ') || 'the files of src/ itself'}.`;
  const isPastEntry = FEATURES.includes(to) && CALLERS[from]?.includes(imported) === false;
  return isPastEntry && !isType ? `Call the entry function of ${to}.` : undefined;
}

const layers = {
  create(context) {
    const inSource = (path) => relative(join(import.meta.dirname, 'src'), path).replace(/\.[jt]s$/, '');
    const check = (node) => {
      if (!node.source?.value?.startsWith('.')) return;
      const imported = inSource(join(dirname(context.filename), node.source.value));
      const isType = (node.importKind ?? node.exportKind) === 'type';
      const message = findImportProblem(inSource(context.filename), imported, isType);
      if (message) context.report({ node, message });
    };
    return { 'ImportDeclaration, ImportExpression, ExportNamedDeclaration': check };
  },
};

const layerRules = [
  { files: ['src/**'], plugins: { project: { rules: { layers } } }, rules: { 'project/layers': 'error' } },
  {
    files: OFFLINE.map((layer) => `src/${layer}/**`),
    rules: {
      'no-restricted-imports': [
        'error',
        {
          patterns: [
            {
              regex: '^(undici|node:(https?|http2|net|tls|dns))$',
              message: 'This folder never touches the network.',
            },
          ],
        },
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
