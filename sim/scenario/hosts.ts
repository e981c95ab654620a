// The commands for the include and exclude files.
import { refreshHosts } from '../../services/resourcemanager/core/nodes/decommission.ts';
import type { Commands } from './scene.ts';

export const hosts: Commands = {
  /** `refresh-nodes include=NODES exclude=NODES grace=TIME`: without `grace`, barred nodes go at once. */
  'refresh-nodes'({ cluster }, given) {
    const listOf = (name: string) => new Map(given.list(name).map((node) => [node, undefined]));
    const graceMs = given.number('grace', -1);
    const lists = { included: listOf('include'), excluded: listOf('exclude'), timeoutSeconds: 3600 };
    const request = { graceful: graceMs >= 0, timeoutSeconds: graceMs / 1000 };
    const { changes, warnings } = cluster.call((state) => refreshHosts(state, lists, request));
    cluster.hosts = lists;
    return [...changes.map(({ node, state }) => `${node} ${state}`), ...warnings];
  },
};
