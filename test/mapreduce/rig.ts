// Runs a job's attempts one by one, with real files and child processes but no cluster.
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join, relative } from 'node:path';
import { crc32 } from 'node:zlib';
import { expect } from 'vitest';
import { formatTaskAttemptId } from '../../lib/ids.ts';
import { mapOutputFile, stagingDirectory } from '../../lib/mapreduce/layout.ts';
import { countersIn, TASK_COUNTERS } from '../../lib/mapreduce/task-counters.ts';
import { MapOutputIndex, MapReducePlan, StreamingProgram, TaskNote } from '../../lib/protocol/messages.ts';
import { runAttempt } from '../../mapreduce/attempt.ts';
import { Task } from '../../mapreduce/task.ts';
import { bytesOf } from './oracle.ts';

const applicationId = 'application_1700000000000_0007';

const WORD_COUNT = { $case: 'wordCount', value: {} };
export const streaming = (value = {}) => ({ $case: 'streaming', value: StreamingProgram.create(value) });
export const sh = (script) => ['sh', '-c', script];

const filesIn = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile())
    .sort();

/** Gives `use` a job whose files are removed afterwards. */
export async function withJob(options, use = (job) => job.run()) {
  const job = new Job(options);
  try {
    return await use(job);
  } finally {
    rmSync(job.root, { recursive: true, force: true });
  }
}

class Job {
  root = mkdtempSync(join(tmpdir(), 'heddle-task-'));
  output = join(this.root, 'out');
  disks = [join(this.root, 'disk'), join(this.root, 'ssd')];
  tasks = [];

  /** `inputs` and `files` are Latin-1 texts by name. Those of `files` are in every work directory. */
  constructor({ inputs = {}, program = WORD_COUNT, reduces = 1, splitBytes = 2 ** 30, ...rest }) {
    const { configuration = {}, environment = {}, files = {}, maps } = rest;
    Object.assign(this, { environment, files });
    for (const folder of [...this.disks, stagingDirectory(this.output, applicationId)])
      mkdirSync(folder, { recursive: true });
    const splits = Object.entries(inputs).flatMap(([name, content], file) => {
      writeFileSync(join(this.root, name), bytesOf(content));
      const isGzip = name.endsWith('.gz');
      const step = isGzip ? 2 ** 30 : splitBytes;
      return Array.from({ length: Math.max(1, Math.ceil(content.length / step)) }, (_, index) => {
        return { file, isGzip, start: index * step, bytes: Math.min(step, content.length - index * step) };
      });
    });
    this.plan = MapReducePlan.create({
      job: { mapCount: maps ?? splits.length, reduceCount: reduces, outputDirectory: this.output },
      inputFiles: Object.keys(inputs).map((name) => join(this.root, name)),
      ...{ configuration, splits, program },
    });
  }

  task(type, index) {
    const attemptId = formatTaskAttemptId({ applicationId, type, task: index, attempt: 0 });
    const work = join(this.root, attemptId);
    mkdirSync(work, { recursive: true });
    for (const [name, content] of Object.entries(this.files)) writeFileSync(join(work, name), bytesOf(content));
    const environment = {
      PATH: process.env.PATH,
      NM_HOST: 'n1',
      CONTAINER_ID: `container_${type}${index}`,
      LOCAL_DIRS: this.disks.join(),
      LOCAL_DIRS_STORAGE_TYPES: 'DISK,SSD',
      HEDDLE_NOTE: join(work, 'note'),
      HEDDLE_TASK_ATTEMPT_ID: attemptId,
      HEDDLE_TASK_MEMORY_MB: '1024',
      ...this.environment,
    };
    this.tasks.push(new Task(this.plan, environment, work));
    return this.tasks.at(-1);
  }

  attempt = (type, index) => runAttempt(this.task(type, index), async (task) => this.segmentsFor(task));

  segmentsFor({ id, disks }) {
    const maps = this.tasks.filter((task) => task.id.type === 'm');
    const files = this.localFiles();
    return maps.flatMap(({ attemptId }) => {
      const output = join(
        this.root,
        files.find((file) => file.endsWith(mapOutputFile(attemptId))),
      );
      const {
        offset,
        bytes,
        crc32: checksum,
      } = MapOutputIndex.decode(readFileSync(`${output}.index`)).partitions[id.task];
      const data = readFileSync(output).subarray(offset, offset + bytes);
      expect(crc32(data)).toBe(checksum);
      if (bytes === 0) return [];
      const path = disks.placeScratch(bytes);
      writeFileSync(path, data);
      return [{ attemptId, path, bytes }];
    });
  }

  localFiles = () => this.disks.flatMap(filesIn).map((path) => relative(this.root, path));

  note(index) {
    const note = TaskNote.decode(readFileSync(this.tasks.at(index).reporter.path));
    return { ...note, counters: Object.fromEntries(countersIn(note)) };
  }

  async run() {
    const { mapCount, reduceCount } = this.plan.job;
    for (let index = 0; index < mapCount; index++) await this.attempt('m', index);
    for (let index = 0; index < reduceCount; index++) await this.attempt('r', index);
    const notes = this.tasks.map((_, index) => this.note(index));
    const total = (name) => notes.reduce((sum, { counters }) => sum + counters[name], 0);
    const paths = filesIn(this.output);
    return {
      notes,
      names: paths.map((path) => basename(path)),
      parts: paths.map((path) => readFileSync(path, 'latin1')),
      counts: Object.fromEntries(Object.entries(TASK_COUNTERS).map(([short, name]) => [short, total(name)])),
      localFiles: this.localFiles(),
    };
  }
}
