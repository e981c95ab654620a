import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decode, encode } from '../../../lib/protocol/codec.ts';
import { ContainerReport } from '../../../lib/protocol/messages.ts';

const edges = [0, 127, 128, 2 ** 31, 2 ** 32 - 1, 2 ** 32, 2 ** 49 - 1, 2 ** 49, -1];
const number = fc.oneof(fc.constantFrom(...edges), fc.maxSafeInteger(), fc.nat());
const text = fc.oneof(fc.string({ unit: 'binary', size: 'large' }), fc.string(), fc.constant('\uFEFFmarked'));
const reports = fc
  .record({ id: text, diagnostics: text, startedMs: number, resource: fc.record({ memoryMb: number }) })
  .map((fields) => ContainerReport.create(fields));

const outcome = (read) => {
  try {
    return read();
  } catch {
    return 'refused';
  }
};

test('writes the bytes that the library does, and reads them back', () => {
  const agrees = (report) => {
    const bytes = encode(ContainerReport, report);
    expect(bytes).toEqual(ContainerReport.encode(report).finish());
    expect(decode(ContainerReport, bytes)).toEqual(report);
  };
  fc.assert(fc.property(reports, agrees), { seed: 1 });
});

test('reads damaged and cut messages as the library does', () => {
  const agrees = (report, place, byte, cut) => {
    const whole = encode(ContainerReport, report);
    whole[place % whole.length] = byte;
    const bytes = Buffer.from(whole.subarray(0, whole.length - cut));
    expect(outcome(() => decode(ContainerReport, bytes))).toEqual(outcome(() => ContainerReport.decode(bytes)));
  };
  fc.assert(fc.property(reports, fc.nat(), fc.nat(255), fc.nat(2), agrees), { seed: 1, numRuns: 300 });
});

test('a message that cannot be written leaves nothing in the next', () => {
  const report = ContainerReport.create({ id: 'a' });
  expect(() => encode(ContainerReport, { ...report, priority: 0.5 })).toThrow();
  expect(decode(ContainerReport, encode(ContainerReport, report))).toEqual(report);
});
