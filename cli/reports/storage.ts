import type { NodeDirectory, StorageChoice } from '../../lib/protocol/messages.ts';
import { directoryState } from '../../lib/storage/storage.ts';

export const isFallback = (choice: StorageChoice | undefined): boolean =>
  choice?.asked !== undefined && choice.asked.type !== choice.given;

export function describeChoice(choice: StorageChoice | undefined): string {
  if (!choice) return 'N/A';
  const { asked, given } = choice;
  const wish = asked ? `${asked.ensure ? 'ensured' : 'preferred'} ${asked.type}` : 'asked for any';
  return `${wish}, given ${given}${isFallback(choice) ? ' (fallback)' : ''}`;
}

export const describeDirectory = (directory: NodeDirectory): string =>
  `[${directory.type}]${directory.path} (${directoryState(directory)})`;
