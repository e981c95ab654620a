// Builds dist/: three executables, the bundles that they run (see lib/system/bundles.ts), the library, the dashboard's
// page, and the licences of what these hold.
import { chmodSync, copyFileSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { basename } from 'node:path';
import { build } from 'esbuild';
import { notices } from './build/notices.js';

/** What Heddle's own containers run. */
const CONTAINER_PROGRAMS = { appmaster: './services/appmaster/main.ts', mapreduce: './mapreduce/main.ts' };

/** Large libraries have a bundle each, which is read only when it is first imported. The rest are copied in. */
const LIBRARIES = {
  '@fastify/ajv-compiler': 'fastify-validator',
  '@fastify/fast-json-stringify-compiler': 'fastify-serializer',
  '@grpc/grpc-js': 'grpc',
  '@peculiar/x509': 'x509',
  commander: 'commander',
  fastify: 'fastify',
  glob: 'glob',
  pino: 'pino',
  'prom-client': 'prom-client',
  'reflect-metadata': 'reflect-metadata',
  'tar-stream': 'tar-stream',
  yaml: 'yaml',
  yauzl: 'yauzl',
  zod: 'zod',
};

/** Only these are `dependencies`, which an install fetches. */
const UNBUNDLED = [
  // lmdb finds its native binary relative to its own folder, and etcd3 its .proto files.
  'lmdb',
  'etcd3',
  'cockatiel',
  // grpc-js asks for it only to serve channelz and ORCA, which Heddle does not.
  '@grpc/proto-loader',
];

const FOR_NODE = {
  bundle: true,
  platform: 'node',
  format: 'cjs',
  target: 'node20.19',
  outdir: 'dist',
  metafile: true,
  // A quarter less to ship and to read. Names stay, for stack traces and profiles.
  minifyWhitespace: true,
  lineLimit: 120,
  logLevel: 'warning',
};

const BUNDLE_URL = '"use strict";\nconst bundleUrl = require("node:url").pathToFileURL(__filename).href;';

/** Entry points that are a line or two of code, by the name of their output. */
function entries(sources, suffix = '') {
  const setup = (esbuild) => {
    esbuild.onResolve({ filter: /^entry:/ }, ({ path }) => ({ path: path.slice('entry:'.length), namespace: 'entry' }));
    esbuild.onLoad({ filter: /./, namespace: 'entry' }, ({ path }) => ({
      contents: sources[path],
      resolveDir: process.cwd(),
    }));
  };
  const entryPoints = Object.keys(sources).map((name) => ({ in: `entry:${name}`, out: name + suffix }));
  return { entryPoints, plugins: [{ name: 'entries', setup }] };
}

const sharedLibraries = {
  name: 'shared libraries',
  setup(esbuild) {
    const filter = new RegExp(`^(${Object.keys(LIBRARIES).join('|')})$`);
    esbuild.onResolve({ filter }, ({ path, namespace }) =>
      namespace === 'entry' ? undefined : { path: `bundle:${LIBRARIES[path]}`, external: true },
    );
  },
};

/** zod's messages in other languages are half of it. It imports English separately. */
const withoutTranslations = {
  name: 'without translations',
  setup: (esbuild) => esbuild.onLoad({ filter: /zod\/v4\/locales\/index\.cjs$/ }, () => ({ contents: '' })),
};

/** One other character would make V8 hold the whole text at two bytes each. esbuild leaves them in patterns and comments. */
function asAscii(code) {
  if (/String\.raw`[^`]*[^\0-\x7f]/.test(code)) throw new Error('A raw template must be ASCII, or escaping changes it');
  return code.replace(/[^\0-\x7f]/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

async function buildBundles() {
  const commands = readdirSync('cli/commands').map((file) => [
    `heddle-${basename(file, '.ts')}`,
    `import { run } from './cli/commands/${file}'; import { runCommand } from './cli/run-command.ts'; runCommand(run);`,
  ]);
  const programs = Object.entries(CONTAINER_PROGRAMS).map(([name, main]) => [name, `import '${main}';`]);
  const libraries = Object.entries(LIBRARIES).map(([id, name]) => [name, `module.exports = require('${id}');`]);
  const { entryPoints, plugins } = entries(Object.fromEntries([...commands, ...programs, ...libraries]), '.bundle');
  const { outputFiles, metafile } = await build({
    ...FOR_NODE,
    entryPoints,
    plugins: [...plugins, sharedLibraries, withoutTranslations],
    external: UNBUNDLED,
    // A module behind `import()` is in the bundle, and runs only on demand.
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': 'bundleUrl' },
    banner: { js: `(function (module, require, __filename, __dirname) {\n${BUNDLE_URL}` },
    footer: { js: '})' },
    write: false,
  });
  for (const { path, text } of outputFiles) writeFileSync(path, asAscii(text));
  return metafile;
}

/** One plain module, for `import` and `require` alike. It leaves the code cache out of other people's processes. */
async function buildLibrary() {
  const { metafile } = await build({
    ...FOR_NODE,
    entryPoints: { library: 'client/library/index.ts' },
    external: UNBUNDLED,
    define: { 'import.meta.url': 'bundleUrl' },
    banner: { js: BUNDLE_URL },
  });
  copyFileSync('client/library/api.ts', 'dist/library.d.ts');
  return metafile;
}

async function buildExecutables() {
  const starter = (name) => [name, `import { runProgram } from './lib/system/bundles.ts'; runProgram('${name}');`];
  const { entryPoints, plugins } = entries(Object.fromEntries(Object.keys(CONTAINER_PROGRAMS).map(starter)));
  await build({ ...FOR_NODE, entryPoints: [...entryPoints, { in: 'cli/main.ts', out: 'heddle' }], plugins });
  chmodSync('dist/heddle.js', 0o755);
  writeFileSync('dist/package.json', '{ "type": "commonjs" }\n');
}

async function buildDashboard() {
  const { metafile } = await build({
    entryPoints: ['web/main.tsx', 'web/style.css', 'web/index.html', 'web/icon.svg'],
    loader: { '.html': 'copy', '.svg': 'copy' },
    bundle: true,
    minify: true,
    format: 'esm',
    outdir: 'dist/web',
    metafile: true,
    logLevel: 'warning',
  });
  return metafile;
}

rmSync('dist', { recursive: true, force: true });
mkdirSync('dist');
await buildExecutables();
const metafiles = await Promise.all([buildBundles(), buildLibrary(), buildDashboard()]);
writeFileSync('dist/THIRD-PARTY-NOTICES.txt', notices(metafiles));
