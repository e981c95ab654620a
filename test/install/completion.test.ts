// Presses Tab in real shells.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, expect, onTestFinished, test } from 'vitest';

const home = mkdtempSync(join(tmpdir(), 'heddle-completion-'));
afterAll(() => rmSync(home, { recursive: true }));
mkdirSync(join(home, 'bin'));
symlinkSync(resolve('dist/heddle.js'), join(home, 'bin/heddle'));
writeFileSync(join(home, 'workload.yaml'), '');
const options = {
  cwd: home,
  env: { HOME: home, TERM: 'dumb', PATH: join(home, 'bin') + delimiter + process.env.PATH },
};
const output = async (program, args) => (await promisify(execFile)(program, args, options)).stdout;

/** What is typed before Tab, and the line after it. */
const LINES = [
  ['rmad', 'rmadmin'],
  ['app -appSt', 'app -appStates'],
  ['shell -num_containers 2 --node_l', 'shell -num_containers 2 --node_label_expression'],
  ['demo bl', 'demo blacklist'],
  ['simulate . workl', 'simulate . workload.yaml'],
];

test.each([
  ['bash', 'bash --norc', 'source <(heddle completion bash)'],
  ['zsh', 'zsh -f', 'autoload compinit; compinit -u; source <(heddle completion zsh)'],
  [
    'zsh, from a file',
    'zsh -f',
    'heddle completion zsh > bin/_heddle; fpath=(~/bin $fpath); autoload compinit; compinit -uD',
  ],
])('%s completes commands, flags, choices and files', async (_, shell, setUp) => {
  const terminal = spawn('script', ['-qec', shell, '/dev/null'], options);
  onTestFinished(() => terminal.kill('SIGKILL'));
  let screen = '';
  terminal.stdout.on('data', (text) => {
    screen += text;
  });
  const type = async (keys, answer) => {
    terminal.stdin.write(keys);
    await expect.poll(() => screen).toMatch(answer);
  };
  await type(`PS1='rea''dy> '; ${setUp}\n`, /ready> /);
  for (const [index, [typed]] of LINES.entries()) {
    // Ctrl-A goes back to the start, so that the line is printed and not run.
    await type(`heddle ${typed}\t\x01echo line$((${index})):\\  \n`, new RegExp(`line${index}:[^]*ready> `));
  }
  expect([...screen.matchAll(/line\d: +heddle (.*?)\r/g)].map(([, line]) => line)).toEqual(
    LINES.map(([, line]) => line),
  );
  terminal.stdin.end('exit\n');
  await once(terminal, 'close');
});

test('fish does too', async () => {
  const script = 'heddle completion fish | source; for line in $argv; complete -C "heddle $line"; end';
  const offers = (await output('fish', ['--no-config', '-c', script, ...LINES.map(([typed]) => typed)]))
    .trim()
    .split('\n');
  expect(offers.map((offer) => offer.split('\t')[0])).toEqual(LINES.map(([, line]) => line.split(' ').at(-1)));
});

test.each([
  [['help', 'rest'], ['restore']],
  [
    ['cluster', '-l'],
    ['-lnl', '-list-node-labels', '-lna', '-list-node-attributes'],
  ],
  [['jar', 'a.jar', 'sleep', '-mt'], ['-mt']],
  [['application', '-laun'], []],
  [['application', '-status', '-'], []],
  [['nonsense', '-'], []],
])('after %j comes %j', async (words, expected) => {
  const lines = (await output('heddle', ['completion', '--after', ...words])).split('\n').filter(Boolean);
  expect(lines.map((line) => line.split('\t')[0]).sort()).toEqual(expected.toSorted());
});
