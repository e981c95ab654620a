// What only a highly available ResourceManager reads. The keys that name the ResourceManagers are in cluster.ts.
import { formatAddress, parseAddress } from '../../address.ts';
import { integer, key, list, text, type ValueType } from '../key.ts';

const endpoints: ValueType<string[]> = {
  expected: 'a list of host:port, each with or without http:// or https://',
  parse(value) {
    const urls = list.parse(value)?.map((entry) => {
      const [, scheme = 'http', rest = ''] = /^(?:(https?):\/\/)?(.*?)\/?$/i.exec(entry) ?? [];
      const address = parseAddress(rest);
      return address && `${scheme.toLowerCase()}://${formatAddress(address)}`;
    });
    return urls?.every((url) => url !== undefined) ? urls : undefined;
  },
};

export const haKeys = {
  id: key('yarn.resourcemanager.ha.id', text, {
    about: 'Which of `ha.rm-ids` this ResourceManager is. The default is the one whose address is on this machine.',
  }),
  clusterName: key('yarn.resourcemanager.cluster-id', text, {
    fallback: 'default',
    about: 'Keeps apart the clusters that share one etcd.',
  }),
  endpoints: key('heddle.etcd.endpoints', endpoints, {
    fallback: '',
    about: "The client addresses of etcd's members.",
  }),
  leaseSeconds: key('heddle.etcd.lease-seconds', integer(2, 3600), {
    fallback: '5',
    about: 'How long a leader may be silent before a standby takes over.',
  }),
  compactionMs: key('heddle.etcd.compaction-interval-ms', integer(0), {
    fallback: '60000',
    about: "The leader discards etcd's history once it is this old, for all of etcd's users. 0 leaves that to etcd.",
  }),
  authorityFile: key('heddle.etcd.ca-file', text, {
    about: "The PEM certificate that vouches for etcd's. Setting it turns TLS on.",
  }),
  certificateFile: key('heddle.etcd.cert-file', text, {
    about: 'The PEM certificate that the ResourceManager shows to etcd.',
  }),
  privateKeyFile: key('heddle.etcd.key-file', text, { about: 'The private key of that certificate.' }),
};
