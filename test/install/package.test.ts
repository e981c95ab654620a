// Installs the package in each way that the README gives, and uses it from there.
import { execFile } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { shellBlocks } from '../docs/markdown.ts';
import { Stranger } from './stranger.ts';

const execute = promisify(execFile);
const stranger = new Stranger();
const at = (...path) => join(stranger.home, ...path);
const FREE_PORTS = '-D yarn.resourcemanager.address=127.0.0.1:0 -D yarn.resourcemanager.webapp.address=127.0.0.1:0';
const npm = (script, cwd) => stranger.run(script, { cwd, env: { NODE_EXTRA_CA_CERTS: process.env.REGISTRY_CA_CERTS } });

/** It borrows the checkout's tools, since the install from git shows that a fresh set builds. */
async function pack() {
  const source = stranger.copySource('source to pack');
  symlinkSync(resolve('node_modules'), join(source, 'node_modules'));
  await execute('npm', ['pack', '--pack-destination', stranger.home], { cwd: source });
}

async function installFromTarball() {
  const [packing, installing] = shellBlocks('README.md').Install[0].split('\n');
  expect(packing).toBe('npm ci && npm pack');
  await pack();
  return npm(`export npm_config_prefix=~/.local npm_config_ignore_scripts=true; ${installing}`);
}

async function installFromGit() {
  const source = stranger.copySource('source in git');
  stranger.own(source);
  await stranger.run('git init -q; git add .; git -c user.name=a -c user.email=a@localhost commit -qm a', {
    cwd: source,
  });
  await stranger.run('mkdir "my project"; echo \'{ "type": "module" }\' > "my project/package.json"');
  return npm(`npm install --save-dev "git+file://${source}"`, at('my project'));
}

const WAYS = {
  'a tarball into a prefix': { install: installFromTarball, bin: '.local/bin', root: '.local/lib/node_modules/heddle' },
  'git into a project': {
    install: installFromGit,
    bin: 'my project/node_modules/.bin',
    root: 'my project/node_modules/heddle',
  },
};
const said = {};

beforeAll(async () => {
  const installs = Object.entries(WAYS).map(async ([way, { install }]) => {
    said[way] = await install();
  });
  await Promise.allSettled(installs);
  await Promise.all(installs);
});
afterAll(() => stranger.remove());

test('the stranger is not root, and has no compiler', async () => {
  const { stdout } = await stranger.run('id -u; command -v cc gcc g++ c++ clang make python3 || true');
  expect(stdout).toMatch(/^[1-9]\d*\n$/);
});

describe.each(Object.entries(WAYS))('from %s', (way, { bin, root }) => {
  const env = { PATH: `${at(bin)}:${at('bin')}`, HEDDLE_HOME: at(`home for ${way}`), PACKAGE: at(root) };
  const run = async (script) => (await stranger.run(script, { env })).stdout;

  test('npm has nothing to say of engines or deprecation', () => {
    expect(said[way].stderr).not.toMatch(/EBADENGINE|deprecated/);
  });

  test('it holds what users need, and no tests or benchmarks', async () => {
    const files = await run('cd "$PACKAGE"; ls');
    expect(files.split('\n').filter((name) => name && name !== 'node_modules')).toEqual([
      'LICENSE',
      'README.md',
      'deploy',
      'dist',
      'docs',
      'examples',
      'package.json',
      'proto',
    ]);
    expect(existsSync(at(root, 'proto/heddle/v1/applications.proto'))).toBe(true);
    const notices = readFileSync(at(root, 'dist/THIRD-PARTY-NOTICES.txt'), 'utf8');
    for (const name of ['@grpc/grpc-js', 'fastify', 'preact', 'uplot']) expect(notices).toContain(`=\n${name} `);
    // @bufbuild/protobuf has these terms only in its sources.
    expect(notices).toMatch(/Copyright 2008 Google Inc.*Redistributions in binary form/s);
    expect(existsSync(at(root, 'docs/dashboard.png'))).toBe(true);
    expect(await run('heddle --version')).toBe(`Heddle ${manifest.version}\n`);
  });

  describe('a cluster', () => {
    beforeAll(() => run(`heddle up "$PACKAGE/examples/storage" --detach ${FREE_PORTS}`));
    afterAll(() => run('heddle down'));

    test('runs a shell job and a MapReduce job', async () => {
      expect(await run(`heddle shell -shell_command 'echo "ran as $(id -u)"'`)).toMatch(/ran as [1-9]/);
      const count =
        'heddle jar a.jar wordcount "$PACKAGE/LICENSE" "$HEDDLE_HOME/counts"; cat "$HEDDLE_HOME"/counts/part*';
      expect(await run(count)).toMatch(/^Apache\t4$/m);
    });

    test('serves the dashboard', async () => {
      const { web, token } = JSON.parse(readFileSync(join(env.HEDDLE_HOME, 'cluster.json'), 'utf8'));
      const get = async (url) => (await fetch(url, { headers: { authorization: `Bearer ${token}` } })).text();
      const [, script] = /<script[^>]* src="([^"]+)"/.exec(await get(`${web}/cluster`));
      expect(await get(new URL(script, `${web}/cluster`))).toBe(readFileSync(at(root, 'dist/web/main.js'), 'utf8'));
    });

    test('runs the example AppMaster', async () => {
      expect(await run('node "$PACKAGE/examples/appmaster/submit.mjs" true')).toMatch(
        /true: ended with 0.*\n.* SUCCEEDED/,
      );
    });
  });

  test('what high availability needs is there', async () => {
    expect(
      await run(`cd "$PACKAGE/dist"; node -p "typeof require('etcd3').Etcd3 + typeof require('cockatiel').noop"`),
    ).toBe('functionobject\n');
  });
});

describe("a project's own code", () => {
  const project = at('my project');
  const tool = (name, args) => execute(resolve('node_modules/.bin', name), args, { cwd: project });

  beforeAll(() => {
    cpSync(join(project, 'node_modules/heddle/examples'), join(project, 'src'), { recursive: true });
    mkdirSync(join(project, 'node_modules/@types'), { recursive: true });
    for (const name of ['vitest', '@types/node']) {
      if (!existsSync(join(project, 'node_modules', name)))
        symlinkSync(resolve('node_modules', name), join(project, 'node_modules', name));
    }
  });

  test('can require the library as well as import it', async () => {
    const { stdout } = await stranger.run(`node --input-type=commonjs -p "typeof require('heddle').startCluster"`, {
      cwd: project,
    });
    expect(stdout).toBe('function\n');
  });

  test('type-checks against it, with no other package', async () => {
    const source = `import { connect, HeddleError, type ApplicationReport } from 'heddle';
      export const report: Promise<ApplicationReport> = connect().submitShell({ command: 'true' });
      export const codeOf = (error: unknown) => error instanceof HeddleError && error.reason.code;
      // @ts-expect-error
      connect().submitShell({ comand: 'true' });`;
    for (const file of ['use.mts', 'use.cts']) writeFileSync(join(project, file), source);
    const flags = ['--noEmit', '--strict', '--module', 'nodenext'];
    await tool('tsc', [...flags, '--types', '', 'use.mts', 'use.cts']);
    await tool('tsc', [...flags, '--types', 'node', '--skipLibCheck', 'src/vitest/cluster.test.ts']);
  });

  test('passes the example vitest test', async () => {
    const { stdout } = await tool('vitest', ['run', '--reporter=json']);
    expect(JSON.parse(stdout)).toMatchObject({ numPassedTests: 2, numTotalTests: 2 });
  });
});
