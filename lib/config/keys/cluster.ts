// Keys that every process reads.
import { address, boolean, key, list, oneOf, text } from '../key.ts';

export const clusterKeys = {
  compat: key('heddle.compat', oneOf('heddle', 'hadoop'), {
    fallback: 'heddle',
    about: "`hadoop` gives Hadoop 3.4's limits and verdicts, defects included.",
  }),
  home: key('heddle.home', text, {
    about: 'Where state and logs go unless another key says. The default is `$HEDDLE_HOME`, else `~/.heddle`.',
  }),
  resourceManagerHost: key('yarn.resourcemanager.hostname', text, {
    fallback: '127.0.0.1',
    about: "The host in the ResourceManager's default addresses.",
  }),
  resourceManagerAddress: key('yarn.resourcemanager.address', address, {
    fallback: '${yarn.resourcemanager.hostname}:8032',
    about: 'Where the ResourceManager serves gRPC to clients, nodes and AppMasters.',
  }),
  isHighlyAvailable: key('yarn.resourcemanager.ha.enabled', boolean, {
    fallback: 'false',
    about: 'Whether several ResourceManagers elect a leader through etcd.',
  }),
  managerIds: key('yarn.resourcemanager.ha.rm-ids', list, {
    fallback: '',
    about: 'Their ids. Each has a `yarn.resourcemanager.hostname.ID`, or addresses that end in `.ID`.',
  }),
};
