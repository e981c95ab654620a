// An ApplicationSubmissionContext as a Submission.
import { launchSpecOf } from '../../../lib/hadoop/launch-context.ts';
import { type AccessType, type ApplicationSubmissionContext, ResourceRequest } from '../../../lib/hadoop/messages.ts';
import { fromHadoopApplicationId, fromHadoopResource, nodeNamesOf } from '../../../lib/hadoop/records.ts';
import { Ask, type NodeReport, Submission } from '../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';

const ANYWHERE = '*';
const LIFETIME = 1;

export function submissionOf(context: ApplicationSubmissionContext, nodes: readonly NodeReport[]): Submission {
  if (context.unmanagedAm) throw new HeddleError({ code: 'SUBMISSION_FIELD_UNSUPPORTED', field: 'unmanaged-AM' });
  if (context.reservationId) throw new HeddleError({ code: 'SUBMISSION_FIELD_UNSUPPORTED', field: 'reservation-id' });
  const { applicationName = 'N/A', applicationType = 'YARN', amContainerSpec } = context;
  const aclFor = (type: AccessType) => amContainerSpec?.applicationAcls.find((each) => each.accessType === type)?.acl;
  const { priority = -1 } = context.priority ?? {};
  const { seconds = 0 } = context.applicationTimeouts.find(({ type }) => type === LIFETIME) ?? {};
  return Submission.create({
    applicationId: fromHadoopApplicationId(context.applicationId),
    name: applicationName,
    type: applicationType,
    tags: context.applicationTags,
    queue: context.queue,
    priority: priority < 0 ? undefined : priority,
    maxAttempts: Math.max(context.maxAppAttempts ?? 0, 0),
    attemptFailuresValidityMs: Math.max(context.attemptFailuresValidityInterval ?? 0, 0),
    keepContainers: context.keepContainersAcrossApplicationAttempts,
    lifetimeMs: Math.min(Math.max(seconds, 0) * 1000, Number.MAX_SAFE_INTEGER),
    labelExpression: context.nodeLabelExpression || undefined,
    viewAcl: aclFor('VIEW_APP'),
    modifyAcl: aclFor('MODIFY_APP'),
    masterAsk: masterAskOf(context, nodes),
    masterSpec: launchSpecOf(amContainerSpec),
  });
}

/** Requests, if there are any, take the place of the plain size. Those for hosts and racks only say where. */
function masterAskOf(context: ApplicationSubmissionContext, nodes: readonly NodeReport[]): Ask {
  const requests = context.amContainerResourceRequest;
  const places = requests.map(({ resourceName = ANYWHERE }) => resourceName).filter((name) => name !== ANYWHERE);
  const main = requests.find(({ resourceName = ANYWHERE }) => resourceName === ANYWHERE) ?? ResourceRequest.create();
  const size = main.capability ?? context.resource;
  if (!size) throw new HeddleError({ code: 'BAD_REQUEST', detail: 'it gives no size for its AppMaster' });
  const isOpen = (rack: string) => requests.some((each) => each.resourceName === rack && each.relaxLocality !== false);
  const isRack = (name: string) => name.startsWith('/');
  return Ask.create({
    resource: fromHadoopResource(size),
    labelExpression: main.nodeLabelExpression || undefined,
    preferredNodes: places.filter((name) => !isRack(name)).flatMap((host) => nodeNamesOf(nodes, { host })),
    preferredRacks: places.filter(isRack).filter(isOpen),
    onlyPreferred: places.length > 0 && main.relaxLocality === false,
  });
}
