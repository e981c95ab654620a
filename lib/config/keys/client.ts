// Keys that commands read as they talk to a cluster.
import { integer, key } from '../key.ts';

export const clientKeys = {
  patienceMs: key('yarn.resourcemanager.connect.max-wait.ms', integer(-1), {
    fallback: '900000',
    about: 'How long a command that is following a job waits for a ResourceManager that has gone; -1 for ever.',
  }),
};
