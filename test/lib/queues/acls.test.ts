import { expect, test } from 'vitest';
import { formatAcl, isAdmin, parseAcl } from '../../../lib/auth/acl.ts';
import { administersQueue, maySubmitTo } from '../../../lib/queues/acls.ts';
import { schedulerConfigOf } from '../../../lib/queues/scheduler-config.ts';
import { children, configOf, configurationOf, HALVES } from './trees.ts';

const user = (name, ...groups) => ({ user: name, groups, role: 'user' });
const claiming = (name) => ({ ...user(name), claimed: true });
const TREE = { ...HALVES, ...children('root.a', { x: 50, xy: 50 }) };
const CLOSED = { 'root.acl_submit_applications': ' ' };

test.each([
  ['ada,bob ops,dev', ['ada', 'bob'], ['ops', 'dev'], 'ada,bob ops,dev'],
  ['ada', ['ada'], [], 'ada '],
  [' ops, dev ', [], ['ops', 'dev'], ' ops,dev'],
  ['ada, bob', ['ada'], ['bob'], 'ada bob'],
  [' ', [], [], ' '],
  ['', [], [], ' '],
  ['ada,*', ['ada', '*'], [], 'ada,* '],
  ['*,', ['*'], [], '*, '],
  ['*', [], [], '*'],
  ['ada *', [], [], '*'],
  ['\n  *\n', [], [], '*'],
])('reads the list %j', (text, users, groups, written) => {
  expect(parseAcl(text)).toEqual({ users, groups, everyone: written === '*' });
  expect(formatAcl(parseAcl(text))).toBe(written);
});

test('with no lists, everyone submits and nobody administers', () => {
  expect(maySubmitTo(configOf(TREE), 'root.a.x', user('ada'))).toBe(true);
  expect(administersQueue(configOf(TREE), 'root.a.x', user('ada'))).toBe(false);
});

test('either list admits to a queue and those below it, and to no other', () => {
  const config = configOf(TREE, CLOSED, {
    'root.a.acl_administer_queue': ' ops',
    'root.a.x.acl_submit_applications': 'ada',
  });
  const open = (caller) => ['root.a.x', 'root.a.xy', 'root.b'].filter((path) => maySubmitTo(config, path, caller));
  expect(open(user('ada'))).toEqual(['root.a.x']);
  expect(open(user('bob', 'dev', 'ops'))).toEqual(['root.a.x', 'root.a.xy']);
  expect(open(user('ops', 'ada'))).toEqual([]);
  expect(administersQueue(config, 'root.a.x', user('ada'))).toBe(false);
  expect(administersQueue(config, 'root.a.removed', user('bob', 'ops'))).toBe(true);
});

test('yarn.acl.enable=false opens the queues, and puts nobody in charge', () => {
  const { config } = schedulerConfigOf(configurationOf(TREE, CLOSED).with({ 'yarn.acl.enable': 'false' }));
  expect(maySubmitTo(config, 'root.b', user('ada'))).toBe(true);
  expect(administersQueue(config, 'root.b', user('ada'))).toBe(false);
});

test('a claimed name administers only where it is named, and a job or a monitor never does', () => {
  const config = configOf(TREE, { 'root.a.acl_administer_queue': '*', 'root.b.acl_administer_queue': 'ada' });
  expect(administersQueue(config, 'root.a.x', user('ada'))).toBe(true);
  expect(administersQueue(config, 'root.a.x', claiming('ada'))).toBe(false);
  expect(administersQueue(config, 'root.b', claiming('ada'))).toBe(true);
  expect(['*', 'ada'].map((list) => isAdmin(claiming('ada'), parseAcl(list)))).toEqual([false, true]);
  for (const role of ['monitor', 'node', 'master', 'task'])
    expect(isAdmin({ ...user('ada'), role }, parseAcl('ada'))).toBe(false);
});

test.each([
  [{ 'root.b.acl_submit_applications': 'ada' }, ['ACL_WITHOUT_EFFECT']],
  [{ ...CLOSED, 'root.b.acl_submit_applications': 'ada,bob ops, dev' }, []],
  [{ ...CLOSED, 'root.acl_administer_queue': '*' }, ['EVERYONE_ADMINISTERS', 'ACL_WITHOUT_EFFECT']],
  [{ 'root.acl_submit_applications': 'ada, bob' }, ['USERS_READ_AS_GROUPS']],
  [{ 'root.acl_submit_applications': '\n    ada\n  ' }, ['USERS_READ_AS_GROUPS']],
  [{ 'root.acl_submit_applications': 'ada bob carol' }, ['ACL_NAME_IS_LITERAL']],
  [{ 'root.acl_submit_applications': 'ada,*' }, ['ACL_NAME_IS_LITERAL']],
])('warns about %j of %j', (lists, codes) => {
  expect(schedulerConfigOf(configurationOf(TREE, lists)).warnings.map(({ code }) => code)).toEqual(codes);
});
