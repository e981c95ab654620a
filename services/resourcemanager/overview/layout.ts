// What is on each node.

import type { ClusterLayout, NodeDetail, NodeTile, QueueSlice, StorageUse } from '../../../lib/protocol/messages.ts';
import { sameData } from '../../../lib/protocol/same-data.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import { NOTHING, namedAmount } from '../../../lib/resources.ts';
import { DISK_RESOURCES } from '../../../lib/storage/storage.ts';
import type { Disclosure } from '../core/access/disclosure.ts';
import { partitionOf } from '../core/nodes/offer.ts';
import { nodeReport } from '../core/reports/cluster.ts';
import { type ClusterNode, isInService, type State } from '../core/state.ts';
import { leafQueues } from './summary.ts';

export function clusterLayout(state: State): ClusterLayout {
  const places = new Map(leafQueues(state).map((path, place) => [path, place]));
  // The last containers of an application may outlive its queue.
  const placeOf = (path: string) => places.get(path) ?? places.set(path, places.size).size - 1;
  const listings = new Map<string, number>();
  for (const { record } of state.unfinished)
    for (const name of record.blacklistedNodes) listings.set(name, (listings.get(name) ?? 0) + 1);
  const nodes = [...state.nodes.values()].map((node): NodeTile => {
    const { name, resource = NOTHING, faults } = node.description;
    return {
      name,
      partition: partitionOf(state, node.description),
      state: node.state,
      memoryMb: resource.memoryMb,
      vcores: resource.vcores,
      slices: slicesOf(node, placeOf),
      storage: storageOf(node),
      faults,
      setAside: node.aside !== undefined,
      silent: isInService(node) && !node.connected,
      listings: listings.get(name) ?? 0,
    };
  });
  return { queues: [...places.keys()], nodes };
}

/** Undefined unless both have the same nodes and queues. */
export function changedTiles(before: ClusterLayout, { queues, nodes }: ClusterLayout): NodeTile[] | undefined {
  const hasSameNodes =
    nodes.length === before.nodes.length && nodes.every(({ name }, place) => name === before.nodes[place]?.name);
  if (!hasSameNodes || !sameData(queues, before.queues)) return undefined;
  return nodes.filter((tile, place) => !sameData(tile, before.nodes[place]));
}

function slicesOf({ containers }: ClusterNode, placeOf: (path: string) => number): QueueSlice[] {
  const slices: QueueSlice[] = [];
  for (const { application, report } of containers) {
    const queue = placeOf(application.record.queue);
    let slice = slices.find((known) => known.queue === queue);
    if (!slice) {
      slice = { queue, containers: 0, masters: 0, memoryMb: 0, vcores: 0 };
      slices.push(slice);
    }
    slice.containers++;
    if (report.isAppMaster) slice.masters++;
    slice.memoryMb += report.resource?.memoryMb ?? 0;
    slice.vcores += report.resource?.vcores ?? 0;
  }
  return slices.sort((a, b) => a.queue - b.queue);
}

function storageOf({ description, containers }: ClusterNode): StorageUse[] {
  const uses: StorageUse[] = [];
  for (const type of ['SSD', 'DISK'] as const) {
    const directories = description.localDirectories.filter((directory) => directory.type === type);
    if (directories.length === 0) continue;
    const slots = description.resource?.named[DISK_RESOURCES[type]];
    let [users, usedSlots] = [0, 0];
    for (const { report } of containers) {
      if (report.localStorage?.given === type) users++;
      if (slots) usedSlots += namedAmount(report.resource ?? NOTHING, DISK_RESOURCES[type]);
    }
    uses.push({
      type,
      directories: directories.length,
      outOfService: directories.filter(({ problem }) => problem).length,
      containers: users,
      slots,
      usedSlots: slots === undefined ? undefined : usedSlots,
    });
  }
  return uses;
}

export function nodeDetail(state: State, name: string, shown: Disclosure): NodeDetail {
  const node = state.nodes.get(name);
  if (!node) throw new HeddleError({ code: 'UNKNOWN_NODE_NAME', node: name, known: [...state.nodes.keys()].sort() });
  return {
    node: nodeReport(state, node),
    storage: storageOf(node),
    containers: [...node.containers].map(({ report, application: { record, submission } }) => ({
      container: { ...shown.container(report), note: undefined },
      applicationId: record.id,
      applicationName: submission.name,
      applicationType: submission.type,
      queue: record.queue,
    })),
    listedBy: [...state.unfinished].flatMap(({ record }) => (record.blacklistedNodes.includes(name) ? record.id : [])),
  };
}
