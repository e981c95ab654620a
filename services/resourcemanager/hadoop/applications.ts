// Submitting, reading and changing applications.
import { ApplicationSubmissionContext, type GetApplicationsRequest } from '../../../lib/hadoop/messages.ts';
import { fromHadoopApplicationId, toHadoopApplicationId, toHadoopResource } from '../../../lib/hadoop/records.ts';
import type { ApplicationReport, QueueReport } from '../../../lib/protocol/messages.ts';
import { isWithin } from '../../../lib/queues/reported.ts';
import { hadoopApplicationReport } from './application-report.ts';
import type { ClientMethods, Services } from './services.ts';
import { submissionOf } from './submission.ts';

export const applicationMethods = ({ applications, nodes, queues, web }: Services): ClientMethods => ({
  async getNewApplication(_request, caller) {
    const { applicationId, maximumCapability } = await applications(caller).newApplication({});
    return {
      applicationId: toHadoopApplicationId(applicationId),
      maximumCapability: toHadoopResource(maximumCapability),
    };
  },
  async submitApplication({ applicationSubmissionContext: context = ApplicationSubmissionContext.create() }, caller) {
    const namesPlaces = context.amContainerResourceRequest.length > 1;
    await applications(caller).submit(submissionOf(context, namesPlaces ? await nodes(caller) : []));
    return {};
  },
  async getApplicationReport({ applicationId }, caller) {
    const report = await applications(caller).getApplication({ applicationId: fromHadoopApplicationId(applicationId) });
    return { applicationReport: hadoopApplicationReport(report, web) };
  },
  async getApplications(filter, caller) {
    const { applicationStates: states, applicationTypes: types, applicationTags: tags } = filter;
    const listed = await applications(caller).listApplications({ states, types, tags, withoutReasons: true });
    const known = filter.queues.length > 0 ? await queues(caller) : [];
    const chosen = listed.applications.filter(testOf(filter, known));
    const limit = Math.max(Number(filter.limit ?? chosen.length), 0);
    return { applications: chosen.slice(0, limit).map((each) => hadoopApplicationReport(each, web)) };
  },
  async forceKillApplication({ applicationId, diagnostics }, caller) {
    await applications(caller).kill({ applicationId: fromHadoopApplicationId(applicationId), diagnostics });
    return { isKillCompleted: true };
  },
  async moveApplicationAcrossQueues({ applicationId, targetQueue = '' }, caller) {
    await applications(caller).change({ applicationId: fromHadoopApplicationId(applicationId), queue: targetQueue });
    return {};
  },
  async updateApplicationPriority({ applicationId, applicationPriority }, caller) {
    const change = { applicationId: fromHadoopApplicationId(applicationId), priority: applicationPriority?.priority };
    return { applicationPriority: { priority: (await applications(caller).change(change)).priority } };
  },
});

const isBetween = (timeMs: number, begin = '0', end = 'Infinity') => timeMs >= Number(begin) && timeMs <= Number(end);

function testOf(filter: GetApplicationsRequest, known: QueueReport[]): (application: ApplicationReport) => boolean {
  const { users, queues } = filter;
  const named = known.filter(({ name, path }) => queues.includes(name) || queues.includes(path));
  return ({ user, name, queue, startedMs, finishedMs }) =>
    (users.length === 0 || users.includes(user)) &&
    (queues.length === 0 || named.some((each) => isWithin(queue, each))) &&
    name === (filter.name ?? name) &&
    isBetween(startedMs, filter.startBegin, filter.startEnd) &&
    isBetween(finishedMs, filter.finishBegin, filter.finishEnd);
}
