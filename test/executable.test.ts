import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import manifest from '../package.json' with { type: 'json' };

const root = mkdtempSync(join(tmpdir(), 'heddle '));
afterAll(() => rmSync(root, { recursive: true }));

const WATCHER = join(root, 'watcher.cjs');
writeFileSync(
  WATCHER,
  `const [fs, path, v8, vm] = ['fs', 'path', 'v8', 'vm'].map(require);
  const bundles = [];
  vm.Script = class extends vm.Script {
    constructor(text, options) {
      super(text, options);
      const name = path.basename(options.filename, '.bundle.js');
      bundles.push({ name, bytes: Buffer.byteLength(text), isAscii: !/[^\\0-\\x7f]/.test(text), isCached: this.cachedDataRejected === false });
    }
  };
  process.on('exit', () => fs.writeSync(3, JSON.stringify({
    bundles,
    packageFiles: Object.keys(require.cache).filter((file) => file.includes('node_modules')),
    heapMb: v8.getHeapStatistics().heap_size_limit / 2 ** 20,
    bytecodeVersion: v8.cachedDataVersionTag(),
  })));`,
);

/** What a program loaded. It finds no cluster, so most stop just when they would begin to talk. */
function watch(program, args = [], flags = []) {
  const { output } = spawnSync(process.execPath, [...flags, '-r', WATCHER, resolve('dist', program), ...args], {
    cwd: root,
    env: { HEDDLE_HOME: join(root, 'home') },
    stdio: ['ignore', 'ignore', 'ignore', 'pipe'],
  });
  return JSON.parse(output[3]);
}

test("the package's executable runs by itself once built", () => {
  expect(execFileSync(manifest.bin.heddle, ['help'], { encoding: 'utf8' })).toContain('Usage: heddle COMMAND');
});

test('a command runs from a copy in a path with spaces', () => {
  for (const name of ['heddle.js', 'heddle-version.bundle.js', 'commander.bundle.js', 'package.json'])
    cpSync(join('dist', name), join(root, 'dist', name));
  const env = { NODE_DISABLE_COMPILE_CACHE: '1' };
  const printed = execFileSync(process.execPath, [join(root, 'dist/heddle.js'), 'version'], { encoding: 'utf8', env });
  expect(printed).toContain(manifest.version);
});

test.each([
  [['--help'], /^Usage: heddle COMMAND/, 0],
  [['help', 'help'], /^Usage: heddle COMMAND/, 0],
  [['help', 'app'], /^Usage: heddle application/, 0],
  [['aplication'], /application/, 255],
  [['help', '../heddle'], /\.\.\/heddle/, 255],
  [['classpath'], /JVM/, 255],
])('heddle %j finds what it is for', (args, text, status) => {
  const ran = spawnSync(manifest.bin.heddle, args, { encoding: 'utf8' });
  expect([ran.status, status === 0 ? ran.stdout : ran.stderr]).toEqual([status, expect.stringMatching(text)]);
});

test.each([
  ['heddle.js', ['shell', '-shell_command', 'true'], ['commander', 'grpc', 'heddle-shell'], 1600],
  ['heddle.js', ['application', '-list'], ['commander', 'grpc', 'heddle-application'], 1500],
  ['appmaster.js', [], ['appmaster', 'grpc'], 1300],
  ['mapreduce.js', [], ['mapreduce'], 500],
])('%s %j loads only %j, within %i KB', (program, args, names, mostKb) => {
  const { bundles, packageFiles } = watch(program, args);
  expect(bundles.map(({ name }) => name).sort()).toEqual(names);
  expect(bundles.reduce((total, { bytes }) => total + bytes, 0) / 1024).toBeLessThan(mostKb);
  expect(bundles.filter(({ isAscii }) => !isAscii)).toEqual([]);
  expect(packageFiles).toEqual([]);
});

test('a second run compiles nothing, even under heap limits, which stay in force', () => {
  const first = watch('heddle.js', ['version']);
  const second = watch('heddle.js', ['version'], ['--max-old-space-size=100', '--max-semi-space-size=2']);
  expect(second.bundles.map(({ isCached }) => isCached)).toEqual([true, true]);
  expect(second.bytecodeVersion).toBe(first.bytecodeVersion);
  expect(second.heapMb).toBeLessThan(110);
});
