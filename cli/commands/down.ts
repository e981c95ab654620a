import { heddleHome } from '../../client/connection.ts';
import { printable } from '../../lib/reasons/wording.ts';
import { command, parse } from '../arguments.ts';
import { stopClusterIn } from '../local/stop.ts';
import { say } from '../output.ts';

export async function run(args: string[]): Promise<undefined> {
  parse(command('down', 'Stop the cluster that `heddle up` started, and all its containers.', 'heddle down'), args);
  const home = heddleHome(process.env);
  say((await stopClusterIn(home)) ? 'The cluster is stopped.' : `No cluster is running in ${printable(home)}.`);
}
