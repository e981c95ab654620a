// The commands for the include and exclude files.
import { refreshHosts } from '../../services/resourcemanager/core/decommission.ts';
import type { Commands } from './stage.ts';

export const hosts: Commands = {
  /** `refresh-nodes include=NODES exclude=NODES grace=TIME`: without `grace`, barred nodes go at once. */
  'refresh-nodes'({ cluster }, given) {
    const listOf = (name: string) => new Map(given.list(name).map((node) => [node, undefined]));
    const graceMs = given.number('grace', -1);
    cluster.hosts = { included: listOf('include'), excluded: listOf('exclude'), timeoutSeconds: 3600 };
    const request = { graceful: graceMs >= 0, timeoutSeconds: graceMs / 1000 };
    const { changes } = cluster.call((state) => refreshHosts(state, cluster.hosts, request));
    return changes.map(({ node, state }) => `${node} ${state}`);
  },
};
