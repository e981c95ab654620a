import type { Configuration } from '../../../lib/config/configuration.ts';
import { type BackupEnd, BackupHeader, type BackupItem, ClusterRecord } from '../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import { keyOf } from '../files/store.ts';
import { FORMAT_VERSION, records } from '../store/records.ts';
import type { Write } from '../store/store.ts';
import { withBackup } from './file.ts';
import { withStoppedCluster } from './stopped.ts';

const EPOCH_ORIGIN_MS = Date.UTC(2026, 0);
const EPOCHS_SKIPPED_WITHOUT_CLOCK = 1000;

export interface Restored extends BackupEnd {
  takenMs: number;
  epoch: number;
  /** Where it went. */
  place: string;
}

/**
 * The cluster may have started many times since the backup, or been restored from it before. No cluster starts once
 * a second for long, so a count of seconds is above every epoch that any of those has used.
 */
function epochAfter(backedUp: number, nowMs: number): number {
  const seconds = Math.floor((nowMs - EPOCH_ORIGIN_MS) / 1000);
  return seconds > backedUp ? seconds : backedUp + EPOCHS_SKIPPED_WITHOUT_CLOCK;
}

/** The records go last, in one commit, so a restore that is cut short can simply be run again. */
export function restoreBackup(path: string, configuration: Configuration): Promise<Restored> {
  return withBackup(path, async (items) => {
    const { header, end, writes, cluster, lost } = await gather(items(), path);
    return withStoppedCluster(configuration, async ({ store, files, place, setSecret, claim }) => {
      if ((await store.scan('')).length > 0) throw new HeddleError({ code: 'RESTORE_OVER_CONTENT', place });
      await claim();
      for await (const { body } of items()) {
        if (body?.$case !== 'chunk') continue;
        const { file, offset, data } = body.value;
        if (file && !lost.has(keyOf(file))) await files.receive(file, offset, data, Date.now());
      }
      await setSecret(header.secret);
      const epoch = epochAfter(cluster.epoch, Date.now());
      writes.push(records.cluster.put({ ...cluster, epoch }));
      await new Promise<void>((resolve, reject) =>
        store.commit(writes, (error) => (error ? reject(error) : resolve())),
      );
      return { ...end, takenMs: header.takenMs, epoch, place };
    });
  });
}

async function gather(items: AsyncIterable<BackupItem>, path: string) {
  let header = BackupHeader.create();
  let cluster = ClusterRecord.create({ formatVersion: FORMAT_VERSION });
  const writes: Write[] = [];
  const lost = new Set<string>();
  for await (const { body } of items) {
    if (body?.$case === 'header') header = body.value;
    if (header.formatVersion > FORMAT_VERSION)
      throw new HeddleError({ code: 'BACKUP_TOO_NEW', path, found: header.formatVersion, known: FORMAT_VERSION });
    if (body?.$case === 'lostFile' && body.value.file) lost.add(keyOf(body.value.file));
    if (body?.$case === 'end') return { header, end: body.value, writes, cluster, lost };
    if (body?.$case !== 'records') continue;
    for (const { key, value } of body.value.records) {
      if (key === records.cluster.keyOf()) cluster = ClusterRecord.decode(value);
      else writes.push({ kind: 'put', key, value });
    }
  }
  throw new HeddleError({ code: 'BACKUP_DAMAGED', path });
}
