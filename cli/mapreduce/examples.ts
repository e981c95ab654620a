// Hadoop's two example jobs.

import { integer } from '../../lib/config/key.ts';
import { jobClientKeys } from '../../lib/config/keys/job-client.ts';
import { mapReduceMasterKeys } from '../../lib/config/keys/stages.ts';
import { MOST_TASKS } from '../../lib/protocol/limits.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { parse, typed } from '../arguments.ts';
import { type GenericFlags, programCommand } from './generic-options.ts';
import type { Program } from './program.ts';

const statusOf = (code: string) => (code === 'BAD_USAGE' ? 2 : undefined);

export const wordCount: Program = {
  name: 'wordcount',
  summary: 'count the words in text files',
  statusOf,
  parse(args) {
    const command = programCommand(
      'jar ANY.jar wordcount',
      'Counts the words of each <in>, a file, folder or pattern, into the new folder <out>.\nEvery node must see both at the same path.',
      'heddle jar examples.jar wordcount -D mapreduce.job.reduces=2 docs /tmp/counts',
    ).usage('[options] <in> [<in>...] <out>');
    const { flags, operands } = parse<GenericFlags>(command.allowExcessArguments(), args);
    const [inputs, output] = [operands.slice(0, -1), operands.at(-1)];
    if (inputs.length === 0 || output === undefined) {
      const detail = 'Usage: wordcount <in> [<in>...] <out>';
      throw new HeddleError({ code: 'BAD_USAGE', command: command.name(), detail });
    }
    const defaults = { [mapReduceMasterKeys.name.name]: 'word count' };
    return { flags, defaults, data: { inputs, output }, program: { $case: 'wordCount', value: {} } };
  },
};

interface SleepFlags extends GenericFlags {
  m?: number;
  r?: number;
  mt: number;
  rt: number;
  recordt: number;
  name?: string;
}

export const sleep: Program = {
  name: 'sleep',
  summary: 'hold containers for a while, with maps and reduces that do nothing',
  statusOf,
  parse(args) {
    const [count, milliseconds] = [typed(integer(0, MOST_TASKS)), typed(integer(0))];
    const command = programCommand(
      'jar ANY.jar sleep',
      'Runs tasks that sleep.',
      'heddle jar tests.jar sleep -m 4 -mt 5000',
    )
      .option('-m <n>', 'how many maps (default: 1)', count)
      .option('-r <n>', 'how many reduces (default: 1)', count)
      .option('--mt <ms>', 'how long each map sleeps', milliseconds, 100)
      .option('--rt <ms>', 'how long each reduce sleeps', milliseconds, 100)
      .option('--recordt <ms>', 'the sleep between two reports of progress', typed(integer(1)), 100)
      .option('--name <name>', "the application's name (default: Sleep job)");
    if (args.length === 0) {
      const detail = 'Give at least one of -m, -r, -mt, -rt and -recordt';
      throw new HeddleError({ code: 'BAD_USAGE', command: command.name(), detail });
    }
    const { flags } = parse<SleepFlags>(command, args);
    const { maps, reduces, name } = { ...jobClientKeys, ...mapReduceMasterKeys };
    return {
      flags,
      defaults: { [name.name]: 'Sleep job', [maps.name]: '1' },
      settings: { [maps.name]: flags.m, [reduces.name]: flags.r, [name.name]: flags.name },
      program: { $case: 'sleep', value: { mapMs: flags.mt, reduceMs: flags.rt, recordMs: flags.recordt } },
    };
  },
};
