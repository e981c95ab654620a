// Hadoop's ContainerLaunchContext as a LaunchSpec, for an AppMaster's submission and for any other container's start.
import { basename } from 'node:path';
import { checkJobFiles, TOKEN_FILE_NAME } from '../job/files.ts';
import { JobFile, LaunchSpec } from '../protocol/messages.ts';
import { HeddleError } from '../reasons/reasons.ts';
import type { ContainerLaunchContext, LocalResource, Url } from './messages.ts';
import { readTokenFile } from './token-file.ts';

/** Refuses at once what no node could launch, so that the caller hears why. */
export function launchSpecOf(context: ContainerLaunchContext | undefined): LaunchSpec {
  const { localResources = [], environment = [], command = [], tokens } = context ?? {};
  const files = localResources.map(({ key = '', value = {} }) => jobFileOf(key, value));
  checkJobFiles(files);
  if (tokens) readTokenFile(tokens);
  if (files.some(({ name }) => name.split('/')[0] === TOKEN_FILE_NAME))
    throw new HeddleError({ code: 'BAD_LINK_NAME', name: TOKEN_FILE_NAME, flaw: 'tokens' });
  return LaunchSpec.create({
    command: command.join(' '),
    environment: Object.fromEntries(environment.map(({ key = '', value = '' }) => [key, value])),
    files,
    hadoop: { credentials: tokens },
  });
}

function jobFileOf(key: string, { resource = {}, size = 0, timestamp = 0, type, pattern }: LocalResource): JobFile {
  const path = pathIn(resource);
  const isUnpacked = type === 'ARCHIVE' || type === 'PATTERN';
  return JobFile.create({
    // Hadoop's keys are paths, in which `./a` and `a//b` are usual enough.
    name: key.replace(/^(\.\/)+/, '').replace(/\/{2,}/g, '/'),
    path,
    bytes: Math.max(size, 0),
    modifiedMs: Math.max(timestamp, 0),
    archiveName: isUnpacked ? basename(path) : '',
    archivePattern: type === 'PATTERN' && /\.jar$/i.test(path) ? pattern || '.*' : undefined,
  });
}

/** `file` is the path as it is, with nothing escaped. */
function pathIn({ scheme = '', host = '', port = 0, file = '' }: Url): string {
  if (/^(file)?$/i.test(scheme) && /^(localhost)?$/i.test(host)) return file;
  throw new HeddleError({ code: 'RESOURCE_NOT_LOCAL', url: `${scheme}://${host}${port > 0 ? `:${port}` : ''}${file}` });
}
