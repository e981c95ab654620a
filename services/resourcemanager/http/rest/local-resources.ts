// A submission names its files by URL. The ResourceManager opens none: a node reads each with the container's rights.
import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';
import { z } from 'zod';
import { JobFile } from '../../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../../lib/reasons/reasons.ts';

export const LocalResource = z.object({
  resource: z.string(),
  type: z.enum(['FILE', 'ARCHIVE', 'PATTERN']).default('FILE'),
});

export function jobFileOf(name: string, { resource, type }: z.output<typeof LocalResource>): JobFile {
  const path = pathIn(resource);
  return JobFile.create({ name, path, archiveName: type === 'FILE' ? '' : basename(path) });
}

function pathIn(url: string): string {
  try {
    return fileURLToPath(url);
  } catch {
    throw new HeddleError({ code: 'RESOURCE_NOT_A_FILE_URL', url });
  }
}
