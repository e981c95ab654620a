// Keys that every process reads.
import { address, key, oneOf, text } from '../key.ts';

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
};
