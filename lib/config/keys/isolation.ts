// What keeps users from each other on a node, and other sites' pages from the web ports.
import { boolean, integer, key, list } from '../key.ts';

export const isolationKeys = {
  runsAsSubmitter: key('heddle.containers.run-as-submitter', boolean, {
    fallback: 'false',
    about: 'Run each container as the Unix user who submitted it. The NodeManager must run as root, on Linux.',
  }),
  leastUserId: key('heddle.containers.min-user-id', integer(1), {
    fallback: '1000',
    about: 'No container runs as an account with a lower user id.',
  }),
  bannedUsers: key('heddle.containers.banned-users', list, {
    fallback: 'hdfs,yarn,mapred,bin,nobody,heddle',
    about: 'No container runs as one of these accounts.',
  }),
  allowedHosts: key('heddle.http.allowed-hosts', list, {
    fallback: '',
    about: "Further names by which a daemon's web port is reached, such as an alias or a proxy's.",
  }),
};
