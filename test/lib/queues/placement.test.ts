import { expect, test } from 'vitest';
import { findLeaf, placeApplication } from '../../../lib/queues/placement.ts';
import { children, configOf, HALVES } from './trees.ts';

const TREE = {
  ...children('root', { default: 20, research: 40, people: 40 }),
  ...children('root.research', { vision: 50, batch: 50 }),
  ...children('root.people', { jo_dot_smith: 50, batch: 50 }),
};

const place = (values, submitter) =>
  placeApplication(configOf(values), {
    user: 'jo.smith',
    groups: ['staff', 'other', 'vision'],
    name: 'job',
    ...submitter,
  }).path;

test('a leaf is found by its path, or by a last name that is unique', () => {
  const paths = ['vision', 'root.people.batch'].map((name) => findLeaf(configOf(TREE), name).path);
  expect(paths).toEqual(['root.research.vision', 'root.people.batch']);
});

test.each([
  ['Vision', 'Did you mean "vision"? The leaf queues are root.default, root.research.vision'],
  ['research.vision', 'Did you mean "root.research.vision"?'],
  ['batch', 'Give the full path: root.research.batch, root.people.batch.'],
  ['research', 'is a parent queue'],
  ['constructor', 'There is no queue'],
])('%s is refused', (name, message) => expect(() => findLeaf(configOf(TREE), name)).toThrow(message));

test.each([
  ['u:other:vision', {}, 'root.default'],
  ['g:other:vision, u:jo.smith:root.people.batch', {}, 'root.research.vision'],
  ['u:%user:people.%user', { queue: 'root.default' }, 'root.people.jo_dot_smith'],
  ['u:%user:%secondary_group', {}, 'root.research.vision'],
  ['u:%user:%primary_group', { groups: ['vision'] }, 'root.research.vision'],
  ['u:%user:%primary_group, u:%user:vision', {}, 'root.default'],
  ['u:%user:batch', {}, 'root.default'],
  ['u:%user:vision', { queue: 'root.people.batch' }, 'root.people.batch'],
])('under %s, %j goes to %s', (mappings, submitter, path) => {
  expect(place({ ...TREE, 'queue-mappings': mappings }, submitter)).toBe(path);
});

test('mappings may override the queue that is named, and go by the name of the application', () => {
  const values = {
    ...TREE,
    'queue-mappings-override.enable': true,
    'yarn.scheduler.queue-placement-rules.app-name': 'job:vision',
  };
  expect(place(values, { queue: 'root.people.batch' })).toBe('root.research.vision');
});

test('with no default queue to fall back on, the refusal lists the leaves', () => {
  expect(() => place(HALVES, {})).toThrow('Name one with -queue: root.a, root.b.');
  expect(() => place({ ...HALVES, 'queue-mappings': 'u:%user:c' }, {})).toThrow(/to "c".*root.a, root.b/);
});
