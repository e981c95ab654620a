// A streaming word count whose mappers first run some shell text, with its right answer.
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';

const WORDS = 500;

/** In `first`, $JOB is the job's folder, and $mapreduce_task_partition the map's number. */
export async function startCount(cluster, { maps, lines = 2000, first, settings = {} }) {
  const folder = mkdtempSync(join(cluster.root, 'job-'));
  const [input, output, mapper] = ['in', 'out', 'mapper.sh'].map((name) => join(folder, name));
  const counts = new Map();
  mkdirSync(input);
  for (let map = 0; map < maps; map++) {
    const words = Array.from({ length: lines }, (_, line) => `word${(line * line + map) % WORDS}`);
    for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
    writeFileSync(join(input, `${map}`), `${words.join('\n')}\n`);
  }
  writeFileSync(mapper, `JOB='${folder}'\n${first}\nexec cat\n`);
  const all = { 'mapreduce.job.reduces': 2, 'mapreduce.job.maps': 1, ...settings };
  const definitions = Object.entries(all).flatMap(([key, value]) => ['-D', `${key}=${value}`]);
  const programs = ['-mapper', `bash ${mapper}`, '-reducer', 'uniq -c'];
  const follower = cluster.start(['streaming', ...definitions, '-input', input, '-output', output, ...programs]);
  await expect.poll(() => follower.output.stderr).toMatch(/application_\d+_\d+/);
  const [id] = /application_\d+_\d+/.exec(follower.output.stderr);
  return {
    id,
    folder,
    output,
    containers: () => cluster.json('container', '-list', id),
    /** Waits for the job, checks its output, and returns what the client printed. */
    async succeeds() {
      const { status, stderr } = await follower.result;
      expect(status, stderr).toBe(0);
      const parts = ['part-00000', 'part-00001'];
      expect(readdirSync(output).sort()).toEqual(['_SUCCESS', ...parts]);
      const found = parts.flatMap((part) => readFileSync(join(output, part), 'utf8').trim().split('\n'));
      const expected = [...counts].map(([word, count]) => `${count} ${word}`);
      expect(found.map((line) => line.trim()).sort()).toEqual(expected.sort());
      return stderr;
    },
  };
}
