import { deflateSync, gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { framed, MessageSplitter } from '../../../lib/rpc/framing.ts';

function split(splitter, bytes, sizes = [bytes.length]) {
  const messages = [];
  for (let start = 0, turn = 0; start < bytes.length; start += sizes[turn++ % sizes.length]) {
    splitter.push(bytes.subarray(start, start + sizes[turn % sizes.length]));
    for (let message = splitter.next(); message; message = splitter.next()) messages.push(message.toString());
  }
  return messages;
}

const compressed = (bytes) => framed(bytes).fill(1, 0, 1);

test('messages come out whole however their bytes arrive', () => {
  const sizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });
  const property = fc.property(fc.array(fc.string({ maxLength: 50 })), sizes, (texts, chunkSizes) => {
    const bytes = Buffer.concat(texts.map((text) => framed(Buffer.from(text))));
    expect(split(new MessageSplitter(50), bytes, chunkSizes)).toEqual(texts);
  });
  fc.assert(property, { seed: 1 });
});

test('a message that is too large is refused from its prefix', () => {
  const prefix = framed(Buffer.alloc(101)).subarray(0, 5);
  expect(() => split(new MessageSplitter(100), prefix)).toThrow('larger than max (101 vs 100)');
});

test.each([
  ['gzip', gzipSync],
  ['deflate', deflateSync],
])('%s is read, within the same limit', (encoding, compress) => {
  const read = (bytes) => split(new MessageSplitter(100, encoding), compressed(bytes));
  expect(read(compress('a'.repeat(100)))).toEqual(['a'.repeat(100)]);
  expect(() => read(compress('a'.repeat(101)))).toThrow('larger than max');
  expect(() => read(Buffer.from('plain'))).toThrow(`not valid ${encoding}`);
});
