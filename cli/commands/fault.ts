import { oneOf } from '../../lib/config/key.ts';
import type { Fault } from '../../lib/protocol/messages.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { quoted, suggestion } from '../../lib/reasons/wording.ts';
import { storageType } from '../../lib/storage/storage.ts';
import { parse } from '../arguments.ts';
import { print, printJson } from '../output.ts';
import { faultName, faultWords } from '../reports/faults.ts';
import { clientCommand, type SessionFlags, withClient } from '../session.ts';

const EFFECTS: Record<Fault['kind'], string> = {
  TASKS_FAIL: 'its tasks, running and new, exit non-zero; AppMasters are spared',
  UNHEALTHY: 'it reports itself unhealthy',
  DISCONNECT: 'its heartbeat stops, and its containers run on',
  CRASH: 'its NodeManager dies as by kill -9, and its containers run on',
  DISK_FULL: 'those directories leave service as if full',
  DISK_FAIL: 'those directories leave service as if broken',
};
const KINDS = Object.keys(EFFECTS) as Fault['kind'][];
const CLEAR = 'clear';
const WORDS = [...KINDS.map(faultName), CLEAR];

export async function run(args: string[]): Promise<undefined> {
  const effects = KINDS.map((kind) => `  ${faultName(kind).padEnd(12)}${EFFECTS[kind]}`);
  const about = ['Breaks a node on purpose.', '', ...effects, `  ${CLEAR.padEnd(12)}ends all its faults`].join('\n');
  const command = clientCommand('fault', about, 'heddle fault h4 tasks-fail')
    .argument('<node>', "the node's name")
    .argument('<fault>', WORDS.join(', '))
    .argument('[disk]', 'for a disk fault: SSD, DISK or a directory on the node; the default is all');
  const { flags, operands } = parse<SessionFlags>(command, args);
  const [node = '', given = '', target] = operands;
  const word = oneOf(...WORDS).parse(given.replaceAll('_', '-'));
  if (!word) {
    const detail = `${quoted(given)} is not a fault.${suggestion(given, WORDS)} Give a node, then one of ${WORDS.join(', ')}`;
    throw new HeddleError({ code: 'BAD_USAGE', command: command.name(), detail });
  }
  const kind = KINDS.find((each) => faultName(each) === word);
  if (target !== undefined && (!kind?.startsWith('DISK_') || target.trim() === '')) {
    const detail = `${quoted(target)} is not expected here. Only disk-full and disk-fail take a type or a directory`;
    throw new HeddleError({ code: 'BAD_USAGE', command: command.name(), detail });
  }
  const disk = storageType.parse(target ?? '') ?? target;
  const change = kind
    ? ({ $case: 'inject', value: { kind, disk } } as const)
    : ({ $case: 'clear', value: {} } as const);
  const { faults } = await withClient(flags, (client) => client.admin.changeFaults({ node, change }));
  if (flags.json) printJson({ node, faults });
  else if (faults.length === 0) print(`${node} has no faults.`);
  else print(...faults.map((fault) => `${node} has the fault ${faultWords(fault)}: ${EFFECTS[fault.kind]}.`));
}
