import { chmodSync, rmSync } from 'node:fs';
import { build } from 'esbuild';

// Bundling takes a third off the start of each process, and splitting loads only the command that is run.
const options = {
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node20.19',
  outdir: 'dist',
  // lmdb finds its native binary relative to its own folder, and etcd3 its .proto files.
  external: ['lmdb', 'etcd3', 'cockatiel'],
  banner: {
    js: "import { createRequire as bundleRequire } from 'node:module'; const require = bundleRequire(import.meta.url);",
  },
  logLevel: 'warning',
};

rmSync('dist', { recursive: true, force: true });
await build({
  ...options,
  entryPoints: { heddle: 'cli/main.ts', appmaster: 'services/appmaster/main.ts' },
  splitting: true,
});
// A task has a bundle of its own, in which only a reducer loads gRPC.
await build({
  ...options,
  entryPoints: { mapreduce: 'mapreduce/main.ts' },
  splitting: true,
  chunkNames: 'mapreduce-[name]-[hash]',
});
await build({
  entryPoints: ['web/main.tsx', 'web/style.css', 'web/index.html', 'web/icon.svg'],
  loader: { '.html': 'copy', '.svg': 'copy' },
  bundle: true,
  minify: true,
  format: 'esm',
  outdir: 'dist/web',
  logLevel: 'warning',
});
chmodSync('dist/heddle.js', 0o755);
