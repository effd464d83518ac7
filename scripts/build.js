// Bundles the CLI and the library with all that they use, so that an install needs next to nothing else.
import { execFileSync } from 'node:child_process';
import { chmod, copyFile, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { basename } from 'node:path';
import { build } from 'esbuild';
import { rollup } from 'rollup';
import { dts } from 'rollup-plugin-dts';

/** HTML reports hold these. */
const CHART_FILES = ['node_modules/uplot/dist/uPlot.iife.min.js', 'node_modules/uplot/dist/uPlot.min.css'];

await rm('dist', { recursive: true, force: true });
const inputs = await bundleCode();
await chmod('dist/bin/fake-nodes.js', 0o755);
for (const file of CHART_FILES) await copyFile(file, `dist/${basename(file)}`);
await writeFile('dist/LICENSES.txt', await licensesOf([...inputs, ...CHART_FILES]));
await bundleTypes();
// It comes last, since its age tells that of the whole build.
await writeFile('dist/schema.json', node('dist/bin/fake-nodes.js', 'config', 'schema'));

/** Gives the files that went in. */
async function bundleCode() {
  const { metafile } = await build({
    entryPoints: {
      'bin/fake-nodes': 'src/cli/main.ts',
      'bin/guard': 'src/cli/guard.ts',
      index: 'src/index.ts',
    },
    outdir: 'dist',
    chunkNames: 'chunks/[name]-[hash]',
    bundle: true,
    // So each command loads only its own code. Start-up time is mostly the reading of modules.
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20',
    minifyWhitespace: true,
    minifySyntax: true,
    // For an error that nobody catches, Node prints the whole line that threw it.
    lineLimit: 120,
    metafile: true,
    // Its CommonJS entry brings source maps and a require hook that we do not use.
    alias: { handlebars: 'handlebars/dist/cjs/handlebars.js' },
    plugins: [{ name: 'ascii-help', setup: measureHelpAsAscii }],
    banner: {
      js: "#!/usr/bin/env node\nimport { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
    },
  });
  return Object.keys(metafile.inputs);
}

/** yargs lays out its help on every run, and string-width's Unicode tables add 50 ms to that. */
function measureHelpAsAscii(bundler) {
  bundler.onResolve({ filter: /^string-width$/ }, ({ path, importer }) =>
    /node_modules.(yargs|cliui|wrap-ansi)/.test(importer) ? { path, namespace: 'ascii' } : undefined,
  );
  bundler.onLoad({ filter: /./, namespace: 'ascii' }, () => ({
    contents: 'export default (text) => text.length',
  }));
}

/** One file of only what the exports lead to. It needs zod, which is why that is a dependency. */
async function bundleTypes() {
  node(createRequire(import.meta.url).resolve('typescript/bin/tsc'), '--project', 'tsconfig.build.json');
  const types = await rollup({
    input: 'dist/types/index.d.ts',
    external: /^node:|^@kubernetes\/client-node$/,
    treeshake: { moduleSideEffects: false },
    plugins: [dts()],
  });
  const { output } = await types.generate({});
  // A program that does not use `kubeConfig` must compile without the package.
  const optional = /^import .* from '@kubernetes\/client-node';$/m;
  // A cluster's type names Symbol.asyncDispose, which most programs' settings lack.
  const lib = '/// <reference lib="esnext.disposable" />\n';
  await writeFile('dist/index.d.ts', lib + output[0].code.replace(optional, '// @ts-ignore\n$&'));
  await rm('dist/types', { recursive: true });
}

/** The bundle holds other people's code, whose licences ask to travel with it. */
async function licensesOf(files) {
  const folders = new Set(files.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
  let text = '';
  for (const folder of [...folders].sort()) {
    const { name, license } = JSON.parse(await readFile(`${folder}/package.json`, 'utf8'));
    const file = (await readdir(folder)).find((entry) => /^licen[cs]e/i.test(entry));
    text += `${name} (${license})\n\n${file ? await readFile(`${folder}/${file}`, 'utf8') : ''}\n\n`;
  }
  return text;
}

function node(...args) {
  return execFileSync(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] });
}
