import { lstat, mkdir, open, readdir, readFile, rename, rm } from 'node:fs/promises';
import { messageOf } from '../../lib/reasons/reasons.ts';
import type { FileResult, FileStep } from './core/file-steps.ts';

/** Carries out a step on the real file system. It never rejects. */
export async function runFileStep(step: FileStep): Promise<FileResult> {
  try {
    return await perform(step);
  } catch (error) {
    return { error: { code: (error as NodeJS.ErrnoException).code ?? '', message: messageOf(error) } };
  }
}

async function perform(step: FileStep): Promise<FileResult> {
  const { path } = step;
  if (step.kind === 'read') return { text: await readFile(path, 'utf8') };
  if (step.kind === 'list') {
    const entries = await readdir(path, { withFileTypes: true });
    return { entries: entries.map((entry) => ({ name: entry.name, isFolder: entry.isDirectory() })) };
  }
  if (step.kind === 'exists') await lstat(path);
  if (step.kind === 'makeFolder' || step.kind === 'makeTree')
    await mkdir(path, { recursive: step.kind === 'makeTree' });
  if (step.kind === 'removeTree') await rm(path, { recursive: true, force: true, maxRetries: 3 });
  if (step.kind === 'rename') await rename(path, step.to);
  if (step.kind === 'sync') await flush(path);
  if (step.kind === 'write') await flush(path, step.text);
  return {};
}

async function flush(path: string, text?: string): Promise<void> {
  const file = await open(path, text === undefined ? 'r' : 'w');
  try {
    if (text) await file.writeFile(text);
    await file.sync();
  } catch (error) {
    // Some shared file systems cannot sync a folder.
    if ((error as NodeJS.ErrnoException).code !== 'EINVAL') throw error;
  } finally {
    await file.close();
  }
}
