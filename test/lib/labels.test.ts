import { expect, test } from 'vitest';
import { labelAssignments, labelList, onlyLabel } from '../../lib/labels.ts';

test.each(['X,Y(exclusive=false)', ' X(exclusive=true) , Y ( Exclusive = FALSE ) ,'])(
  'a label is exclusive unless it says otherwise: %j',
  (text) => {
    expect(labelList.parse(text)).toEqual([
      { name: 'X', exclusive: true },
      { name: 'Y', exclusive: false },
    ]);
  },
);

test('a node has one label, or none', () => {
  expect(labelAssignments.parse('n1=X n2:8041,Y n3=')).toEqual({ n1: 'X', n2: 'Y', n3: '' });
  expect(labelAssignments.parse('n1=X,Y')).toBeUndefined();
  expect(() => onlyLabel(['X', 'Y'])).toThrow('only one label');
});
