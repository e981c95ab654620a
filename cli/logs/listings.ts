// What `logs` prints in place of the files' contents.
import { hasEnded } from '../../lib/protocol/application-state.ts';
import type { ApplicationReport, ContainerReport, LogChunk } from '../../lib/protocol/messages.ts';
import { hadoopDate } from '../../lib/text/hadoop-date.ts';
import { logTitle } from '../../lib/text/log-frames.ts';
import { type HadoopColumn, hadoopTable, print, printJson, printLines } from '../output.ts';
import type { LogFlags } from './flags.ts';
import type { Listing } from './reader.ts';

const FILE_COLUMNS: HadoopColumn<LogChunk>[] = [
  { title: 'LogFile', width: 30, cell: ({ file }) => file },
  { title: 'LogLength', width: 30, cell: ({ fileBytes }) => fileBytes },
  { title: 'LastModificationTime', width: 30, cell: ({ modifiedMs }) => hadoopDate(modifiedMs) },
  { title: 'LogAggregationType', width: 30, cell: () => 'LOCAL' },
];

const titleOf = ({ id, node }: ContainerReport) => logTitle(id, node);

export function showNodes(containers: readonly ContainerReport[], { json }: LogFlags): void {
  const nodes = [...new Set(containers.map(({ node }) => node))];
  if (json) printJson(nodes);
  else printLines(nodes);
}

export function showContainers(application: ApplicationReport, containers: ContainerReport[], { json }: LogFlags) {
  const state = `Application State: ${hasEnded(application) ? 'Completed' : 'Running'}.`;
  if (json) printJson(containers.map(({ id, node }) => ({ containerId: id, node })));
  else printLines([state, ...containers.map(titleOf)]);
}

export function showFiles(listings: readonly Listing[], { json }: LogFlags): void {
  const entriesOf = ({ container: { id, node }, files }: Listing) =>
    files.map(({ file, fileBytes, modifiedMs }) => ({ containerId: id, node, file, fileBytes, modifiedMs }));
  if (json) printJson(listings.flatMap(entriesOf));
  for (const { container, files } of json ? [] : listings) {
    const [titles = '', ...rows] = hadoopTable(FILE_COLUMNS, files);
    const rule = '='.repeat(titles.length);
    print(titleOf(container), rule, titles, rule, ...rows);
  }
}
