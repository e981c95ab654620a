import { counted, printable } from '../../lib/reasons/wording.ts';
import { shellWord } from '../../lib/text/shell-word.ts';
import { restoreBackup } from '../../services/resourcemanager/backup/restore.ts';
import { parse } from '../arguments.ts';
import { stateCommand, statePlace } from '../local/state-place.ts';
import { print, printJson } from '../output.ts';
import type { SessionFlags } from '../session.ts';

export async function run(args: string[]): Promise<undefined> {
  const definition = stateCommand(
    'restore',
    'Fill the empty store of a stopped cluster from a backup.',
    'what `heddle backup` wrote',
  );
  const { flags, operands } = parse<SessionFlags>(definition, args);
  const [file = '', folder] = operands;
  const { configuration, isMadeByUp } = statePlace(definition, flags, folder);
  const restored = await restoreBackup(file, configuration);
  if (flags.json) {
    printJson(restored);
    return;
  }
  const { applications, files, takenMs, place } = restored;
  const start = [
    ...(isMadeByUp ? ['up'] : ['resourcemanager']),
    ...(folder ? [folder] : []),
    ...(flags.conf ? ['--conf', flags.conf] : []),
    ...Object.entries(flags.define ?? {}).flatMap(([key, value]) => ['-D', `${key}=${value}`]),
  ];
  print(
    `Restored ${counted(applications, 'application')} and ${counted(files, 'job file')}, ` +
      `as of ${new Date(takenMs).toISOString()}, into ${printable(place)}.`,
    `Start the cluster with \`heddle ${printable(start.map(shellWord).join(' '))}\`.`,
  );
}
