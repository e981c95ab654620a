import { createHash } from 'node:crypto';
import { open } from 'node:fs/promises';
import { patiently } from '../../../client/client.ts';
import type { FilesDefinition, StoredFileRef } from '../../../lib/protocol/messages.ts';
import { HeddleError, hasCode } from '../../../lib/reasons/reasons.ts';
import type { Stub } from '../../../lib/rpc/client.ts';

export type Fetch = Stub<FilesDefinition>['fetch'];

/** Writes a read-only, executable file. It waits out an absent ResourceManager, and goes on where it was. */
export async function download(fetch: Fetch, file: StoredFileRef, path: string, signal: AbortSignal): Promise<void> {
  const hash = createHash('sha256');
  const handle = await open(path, 'ax', 0o500);
  let offset = 0;
  const fetchRest = async () => {
    for await (const { data } of fetch({ file, offset }, signal)) {
      await handle.appendFile(data);
      hash.update(data);
      offset += data.length;
    }
  };
  try {
    // A ResourceManager that is stopping may close the stream early.
    for (let before = -1; offset > before && (before < 0 || offset < file.bytes); ) {
      before = offset;
      await patiently(fetchRest, { patienceMs: Number.POSITIVE_INFINITY, signal }).catch((error) => {
        // The call began under the token that the node had before a rotation.
        if (!hasCode(error, 'KEY_RETIRED') || offset === before) throw error;
      });
    }
  } finally {
    await handle.close();
  }
  if (hash.digest('hex') !== file.sha256) throw new HeddleError({ code: 'STORED_FILE_DAMAGED', name: file.name });
}
