// Hadoop's REST API for the ResourceManager.

import { errorCodes, type FastifyInstance } from 'fastify';
import { decodeText } from '../../../../lib/config/text-file.ts';
import { answer, failAsHadoop } from '../../../../lib/http/hadoop/replies.ts';
import { parseJson } from '../json.ts';
import type { Site } from '../routes.ts';
import { applicationRoutes } from './applications.ts';
import { attemptRoutes } from './attempts.ts';
import { HADOOP_JSON } from './body.ts';
import { changeRoutes } from './changes.ts';
import { clusterRoutes } from './cluster.ts';
import { labelRoutes } from './labels.ts';
import { nodeRoutes } from './nodes.ts';
import { callOf, PREFIX } from './route.ts';
import { schedulerRoutes } from './scheduler.ts';
import { submissionRoutes } from './submission.ts';

const ROUTES = [
  ...clusterRoutes,
  ...schedulerRoutes,
  ...nodeRoutes,
  ...labelRoutes,
  ...applicationRoutes,
  ...attemptRoutes,
  ...submissionRoutes,
  ...changeRoutes,
];

export function restRoutes(app: FastifyInstance, { operations, configuration, log }: Site): void {
  const plugin = async (routes: FastifyInstance) => {
    failAsHadoop(routes, log);
    routes.removeAllContentTypeParsers();
    routes.addContentTypeParser('application/json', { parseAs: 'buffer' }, async (_: unknown, body: Buffer) =>
      parseJson(decodeText(body), HADOOP_JSON),
    );
    // Tools such as curl and wget call even an empty body a form.
    routes.addContentTypeParser('*', { parseAs: 'string' }, async (_: unknown, text: string) => {
      if (text !== '') throw new errorCodes.FST_ERR_CTP_INVALID_MEDIA_TYPE();
    });
    for (const { at, operation, answers, handle } of ROUTES) {
      const [method = '', url = ''] = at.split(' ');
      routes.route({
        method,
        url,
        config: { operation },
        async handler(request, reply) {
          const call = callOf(operations, configuration, request, reply);
          if (answers) return answer(reply, answers[0], await handle(call), answers[1]);
          await handle(call);
          return reply.send();
        },
      });
    }
  };
  void app.register(plugin, { prefix: PREFIX });
}
