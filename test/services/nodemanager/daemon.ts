// A NodeManager in a process of its own, for tests to kill. Its argument is its configuration as JSON.
import { Configuration } from '../../../lib/config/configuration.ts';
import { silentLog } from '../../../lib/log.ts';
import { startNodeManager } from '../../../services/nodemanager/main.ts';

const configuration = Configuration.of(JSON.parse(process.argv[2]));
await startNodeManager({ configuration, token: process.env.HEDDLE_TOKEN, log: silentLog });
