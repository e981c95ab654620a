// The entry of the package's library.
import { HeddleError } from '../../lib/reasons/reasons.ts';
import type * as Api from './api.ts';
import { registerAppMaster } from './app-master.ts';
import { startCluster } from './cluster.ts';
import { connect } from './connect.ts';

export { connect, HeddleError, registerAppMaster, startCluster };

({ connect, registerAppMaster, startCluster }) satisfies Omit<typeof Api, 'HeddleError'>;
HeddleError.prototype satisfies Api.HeddleError;
