import { expect, test } from 'vitest';
import { DirectoryAllocator } from '../../lib/storage/directory-allocator.ts';

const ROOTS = [
  { path: '/a', type: 'DISK', freeBytes: 600 },
  { path: '/b', type: 'SSD', freeBytes: 300 },
  { path: '/c', type: 'SSD', freeBytes: 100 },
];

function tally(request, roots, times, bytes) {
  const [allocator, counts] = [new DirectoryAllocator(), {}];
  for (let turn = 0; turn < times; turn++) {
    const { path } = allocator.allocate(request, roots, bytes);
    counts[path] = (counts[path] ?? 0) + 1;
  }
  return counts;
}

test('paths are spread in proportion to free space', () => {
  expect(tally('output/x', ROOTS, 10)).toEqual({ '/a/output/x': 6, '/b/output/x': 3, '/c/output/x': 1 });
});

test.each(['[SSD]output/x', '[ssd] output/x', ' [ Ssd ]/output/x'])('%j stays on SSD', (request) => {
  expect(tally(request, ROOTS, 8)).toEqual({ '/b/output/x': 6, '/c/output/x': 2 });
});

test('a type that is absent falls back to any', () => {
  expect(tally('[DISK]x', ROOTS.slice(1), 4)).toEqual({ '/b/x': 3, '/c/x': 1 });
});

test('directories of unknown size take turns', () => {
  const roots = ROOTS.map((root) => ({ ...root, freeBytes: 0 }));
  expect(tally('x', roots, 6)).toEqual({ '/a/x': 2, '/b/x': 2, '/c/x': 2 });
});

test.each(['[NVME]x', '[SSD', 'SSD]x', '[SSD]../x'])('the request %s is refused by name', (request) => {
  expect(() => new DirectoryAllocator().allocate(request, ROOTS)).toThrow(request);
});

test.each([
  [200, { '/b/x': 4 }],
  [500, { '/a/x': 4 }],
  [900, { '/b/x': 3, '/c/x': 1 }],
])('%i bytes go where they fit, if they fit anywhere', (bytes, counts) => {
  expect(tally('[SSD]x', ROOTS, 4, bytes)).toEqual(counts);
});
