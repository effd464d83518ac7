// Builds the library with tsc, the CLI as a bundle, and the JSON Schema.
import { execFileSync } from 'node:child_process';
import { chmod, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { build } from 'esbuild';

await rm('dist', { recursive: true, force: true });

const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
execFileSync(process.execPath, [tsc, '--project', 'tsconfig.build.json'], { stdio: 'inherit' });

// yargs lays out its help on every run, and string-width's Unicode tables add 50 ms to that. Our help is ASCII.
const asciiHelp = {
  name: 'ascii-help',
  setup(bundler) {
    bundler.onResolve({ filter: /^string-width$/ }, ({ path, importer }) =>
      /node_modules.(yargs|cliui|wrap-ansi)/.test(importer) ? { path, namespace: 'ascii' } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'ascii' }, () => ({
      contents: 'export default (text) => text.length',
    }));
  },
};

// Split, so that each command loads only its own code: start-up time is mostly the reading of modules.
const { metafile } = await build({
  entryPoints: { 'fake-nodes': 'src/cli/main.ts', guard: 'src/cli/guard.ts' },
  outdir: 'dist/bin',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  minifyWhitespace: true,
  minifySyntax: true,
  metafile: true,
  // Large, and needed by few runs.
  external: ['@kubernetes/client-node'],
  // Its CommonJS entry brings source maps and a require hook that we do not use.
  alias: { handlebars: 'handlebars/dist/cjs/handlebars.js' },
  plugins: [asciiHelp],
  banner: {
    js: "#!/usr/bin/env node\nimport { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
  },
});
await chmod('dist/bin/fake-nodes.js', 0o755);
await writeFile('dist/bin/LICENSES.txt', await licensesOf(Object.keys(metafile.inputs)));

const { configJsonSchema } = await import('../dist/config/json-schema.js');
await writeFile('dist/schema.json', `${JSON.stringify(configJsonSchema(), undefined, 2)}\n`);

/** The bundle holds other people's code, whose licences ask to travel with it. */
async function licensesOf(inputs) {
  const folders = new Set(
    inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []),
  );
  let text = '';
  for (const folder of [...folders].sort()) {
    const { name, license } = JSON.parse(await readFile(`${folder}/package.json`, 'utf8'));
    const file = (await readdir(folder)).find((entry) => /^licen[cs]e/i.test(entry));
    text += `${name} (${license})\n\n${file ? await readFile(`${folder}/${file}`, 'utf8') : ''}\n\n`;
  }
  return text;
}
