import { type Connection, findConnection, readPublished } from '../../client/connection.ts';
import type { Configuration } from '../../lib/config/configuration.ts';
import { managerIds, namesResourceManagers, resourceManagerAddresses } from '../../lib/config/managers.ts';
import {
  type BackupEnd,
  type BackupItem,
  BackupsDefinition,
  type FetchRequest,
  StoredFileRef,
} from '../../lib/protocol/messages.ts';
import { explain, HeddleError, hasCode, type ReasonCode } from '../../lib/reasons/reasons.ts';
import { counted, printable } from '../../lib/reasons/wording.ts';
import { RpcChannel } from '../../lib/rpc/client.ts';
import { writeBackup } from '../../services/resourcemanager/backup/file.ts';
import { backupItems } from '../../services/resourcemanager/backup/items.ts';
import { withStoppedCluster } from '../../services/resourcemanager/backup/stopped.ts';
import { hasLocalStore } from '../../services/resourcemanager/store/traces.ts';
import { parse } from '../arguments.ts';
import { INTERRUPTED_STATUS, interruption } from '../interruption.ts';
import { type StatePlace, stateCommand, statePlace } from '../local/state-place.ts';
import { print, printJson, say } from '../output.ts';
import type { SessionFlags } from '../session.ts';

type Save = (items: AsyncIterable<BackupItem>) => Promise<BackupEnd>;

export async function run(args: string[]): Promise<number> {
  const definition = stateCommand(
    'backup',
    "Save a running or stopped cluster's applications, labels, job files and secret in one file.",
    'where to write it',
  );
  const { flags, operands } = parse<SessionFlags>(definition, args);
  const [file = '', folder] = operands;
  const place = statePlace(definition, flags, folder);
  const signal = interruption();
  const save: Save = (items) => writeBackup(file, watched(items, signal));
  const isAddressed = !flags.conf && !flags.define && !folder && Boolean(process.env.HEDDLE_RM?.trim());
  try {
    const { applications, files } = isAddressed
      ? await fromRunning(findConnection(process.env, place.configuration), save, signal)
      : await fromPlace(place, save, signal);
    if (flags.json) printJson({ file, applications, files });
    else
      print(
        `Saved ${counted(applications, 'application')} and ${counted(files, 'job file')} in ${printable(file)}.`,
        "It holds the cluster's secret, so keep it private.",
      );
    return 0;
  } catch (error) {
    if (signal.aborted) return INTERRUPTED_STATUS;
    throw error;
  }
}

async function fromPlace(place: StatePlace, save: Save, signal: AbortSignal): Promise<BackupEnd> {
  const { configuration, directory, isMadeByUp } = place;
  const stopped = () => fromStopped(configuration, save);
  const running = () => fromRunning(connectionTo(place), save, signal);
  // Taking etcd's store means winning its election, which a live cluster must be left to.
  if (managerIds(configuration).length > 0) return running().catch(after('UNREACHABLE', stopped));
  if (hasLocalStore(directory)) return stopped().catch(after('STORE_IN_USE', running));
  if (!isMadeByUp && namesResourceManagers(configuration)) return running();
  throw new HeddleError({ code: 'NOTHING_TO_BACK_UP', path: directory });
}

const after = (code: ReasonCode, next: () => Promise<BackupEnd>) => (error: unknown) =>
  hasCode(error, code) ? next() : Promise.reject(error);

/** Naming the address keeps a cluster that `up` started from standing in for one started by hand, and the reverse. */
function connectionTo({ configuration, directory, isMadeByUp }: StatePlace): Connection {
  const published = namesResourceManagers(configuration) ? undefined : readPublished(directory);
  const named = isMadeByUp
    ? { HEDDLE_RM: undefined, HEDDLE_TOKEN: undefined }
    : { HEDDLE_RM: published?.rpc ?? resourceManagerAddresses(configuration) };
  return findConnection({ ...process.env, ...named }, configuration);
}

function fromStopped(configuration: Configuration, save: Save): Promise<BackupEnd> {
  return withStoppedCluster(configuration, async (cluster) => {
    const secret = await cluster.secret();
    if (!secret) throw new HeddleError({ code: 'NOTHING_TO_BACK_UP', path: cluster.place });
    async function* fetch({ file = StoredFileRef.create(), offset }: FetchRequest) {
      for await (const data of cluster.files.read(file, offset)) yield { data };
    }
    return save(backupItems({ store: cluster.store, secret, fetch }));
  });
}

function fromRunning({ address, token }: Connection, save: Save, signal: AbortSignal): Promise<BackupEnd> {
  const channel = new RpcChannel('ResourceManager', address);
  return save(channel.stub(BackupsDefinition, token).take({}, signal)).finally(() => channel.close());
}

async function* watched(items: AsyncIterable<BackupItem>, signal: AbortSignal): AsyncIterable<BackupItem> {
  for await (const item of items) {
    signal.throwIfAborted();
    const lost = item.body?.$case === 'lostFile' && item.body.value.isNeeded && item.body.value.file;
    if (lost) say(`warning: ${explain({ code: 'BACKUP_LACKS_FILE', name: lost.name, user: lost.user }).message}`);
    for (const applicationId of item.body?.$case === 'end' ? item.body.value.damagedHistories : [])
      say(`warning: ${explain({ code: 'BACKUP_LACKS_HISTORY', applicationId }).message}`);
    yield item;
  }
}
