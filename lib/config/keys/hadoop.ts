// The front end that speaks Hadoop's own RPC, for Spark and Hadoop's command-line classes.
import { address, boolean, key } from '../key.ts';

export const hadoopKeys = {
  isEnabled: key('heddle.hadoop.enabled', boolean, {
    fallback: 'false',
    about:
      "Serve Hadoop's RPC too, on either daemon. The ResourceManager needs `heddle.security.trust-user-name` for it.",
  }),
  resourceManagerAddress: key('heddle.hadoop.resourcemanager.address', address, {
    fallback: '${yarn.resourcemanager.hostname}:8030',
    about: "Where the ResourceManager serves Hadoop's client, AppMaster and admin protocols.",
  }),
  nodeManagerAddress: key('heddle.hadoop.nodemanager.address', address, {
    fallback: '${yarn.nodemanager.hostname}:0',
    about: "Where a node serves Hadoop's container protocol. Hadoop's clients know the node by this host.",
  }),
};
