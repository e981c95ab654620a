// A cluster removes the files that it does not know, so one in etcd marks its directory with an empty file.
import { mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { HeddleError, messageOf } from '../../../lib/reasons/reasons.ts';

const PREFIX = 'cluster-';

export const markerNamed = (id: string): string => PREFIX + id;

const unusable = (path: string, error: unknown) =>
  new HeddleError({ code: 'FILES_DIRECTORY_UNUSABLE', path, detail: messageOf(error) });

export function markersIn(path: string): string[] {
  try {
    return readdirSync(path).filter((name) => /^cluster-[\da-f-]{32,}$/.test(name));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return [];
    throw unusable(path, error);
  }
}

export function refuseOtherMarkers(path: string, own?: string): void {
  const marker = markersIn(path).find((name) => name !== own);
  if (marker) throw new HeddleError({ code: 'FILES_DIRECTORY_TAKEN', path, marker });
}

export function addMarker(path: string, marker: string): void {
  try {
    mkdirSync(path, { recursive: true, mode: 0o700 });
    writeFileSync(join(path, marker), '', { flush: true });
  } catch (error) {
    throw unusable(path, error);
  }
}

export function removeMarkers(path: string): void {
  try {
    for (const marker of markersIn(path)) rmSync(join(path, marker));
  } catch (error) {
    throw error instanceof HeddleError ? error : unusable(path, error);
  }
}
