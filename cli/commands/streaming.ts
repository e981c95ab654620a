import { runProgram } from '../mapreduce/program.ts';
import { streaming } from '../mapreduce/streaming.ts';

export const run = (args: string[]): Promise<number> => runProgram(streaming, args);
