// What a standby answers at Hadoop's addresses: that it is one, and where the leader is.
import type { RequestListener } from 'node:http';
import type { FastifyInstance } from 'fastify';
import { formatAddress } from '../../../lib/address.ts';
import { resourceManagerKeys } from '../../../lib/config/keys/resourcemanager.ts';
import { ofManager } from '../../../lib/config/managers.ts';
import { createApp, listenerOf, PUBLIC } from '../../../lib/http/app.ts';
import { answer, failAsHadoop } from '../../../lib/http/hadoop/replies.ts';
import { explain, HeddleError } from '../../../lib/reasons/reasons.ts';
import { clusterInfo } from './rest/cluster.ts';
import { PREFIX } from './rest/route.ts';
import type { Site } from './routes.ts';

export interface Standby {
  /** The id of the active ResourceManager, if one is known. */
  leader: string | undefined;
  refusal: HeddleError;
}

const HADOOPS_ADDRESSES = /^\/(?:ws\/v1\/cluster|cluster|proxy)?(?:[/?]|$)/;

export async function orStandby(site: Site, active: RequestListener): Promise<RequestListener> {
  const app = createApp(site.operations, site);
  app.register(async (routes) => standbyRoutes(routes, site));
  const standby = await listenerOf(app);
  return (request, response) =>
    (HADOOPS_ADDRESSES.test(request.url ?? '') && site.standby() ? standby : active)(request, response);
}

function standbyRoutes(app: FastifyInstance, site: Site): void {
  const { configuration } = site;
  // A standby cannot check a token, and these show nothing of the cluster.
  const open = { config: { operation: PUBLIC } };
  failAsHadoop(app, site.log);
  for (const path of [PREFIX, `${PREFIX}/info`])
    app.get(path, open, (_request, reply) => answer(reply, 'clusterInfo', clusterInfo(configuration)));
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', (_request, _body, done) => done(null));
  app.all('/*', open, (request, reply) => {
    const { leader, refusal = new HeddleError({ code: 'STANDBY', address: request.host }) } = site.standby() ?? {};
    if (leader === undefined) throw refusal;
    const url = `${request.protocol}://${formatAddress(configuration.get(ofManager(resourceManagerKeys.webAddress, leader)))}${request.url}`;
    return reply
      .status(307)
      .header('location', url)
      .send(explain({ code: 'STANDBY_REDIRECT', url }).message);
  });
}
