// YARN's id formats. Numbers may outgrow their padding, so ids never sort as text.
import { HeddleError } from './reasons/reasons.ts';

const APPLICATION = /^application_(\d{1,15})_(\d{1,9})$/;
const ATTEMPT = /^appattempt_(\d{1,15})_(\d{1,9})_(\d{1,9})$/;
const CONTAINER = /^container_(?:e(\d{1,9})_)?(\d{1,15})_(\d{1,9})_(\d{1,9})_(\d{1,15})$/;

export interface ApplicationIdParts {
  clusterId: number;
  sequence: number;
}

export interface AttemptIdParts {
  applicationId: string;
  attempt: number;
}

export interface ContainerIdParts extends AttemptIdParts {
  epoch: number;
  sequence: number;
}

const padded = (value: number, digits: number) => String(value).padStart(digits, '0');
const stem = (applicationId: string) => applicationId.slice('application_'.length);

export function formatApplicationId({ clusterId, sequence }: ApplicationIdParts): string {
  return `application_${clusterId}_${padded(sequence, 4)}`;
}

export function formatAttemptId({ applicationId, attempt }: AttemptIdParts): string {
  return `appattempt_${stem(applicationId)}_${padded(attempt, 6)}`;
}

export function formatContainerId({ epoch, applicationId, attempt, sequence }: ContainerIdParts): string {
  const era = epoch > 0 ? `e${padded(epoch, 2)}_` : '';
  return `container_${era}${stem(applicationId)}_${padded(attempt, 2)}_${padded(sequence, 6)}`;
}

export function parseApplicationId(text: string): ApplicationIdParts {
  const [, clusterId, sequence] = APPLICATION.exec(text) ?? malformed(text, 'application_1700000000000_0001');
  return { clusterId: Number(clusterId), sequence: Number(sequence) };
}

export const jobIdOf = (applicationId: string): string => `job_${stem(applicationId)}`;

/** The application that a user means by its id, or by its MapReduce job's. */
export function applicationIdIn(text: string): string {
  const applicationId = text.replace(/^job_(?=\d{1,15}_\d{1,9}$)/, 'application_');
  parseApplicationId(applicationId);
  return applicationId;
}

export function parseAttemptId(text: string): AttemptIdParts {
  const [, clusterId, sequence, attempt] =
    ATTEMPT.exec(text) ?? malformed(text, 'appattempt_1700000000000_0001_000001');
  return { applicationId: applicationOf(clusterId, sequence), attempt: Number(attempt) };
}

// Starting one container reads its id half a dozen times in a row.
let lastContainer: { text: string; parts: ContainerIdParts } | undefined;

export function parseContainerId(text: string): Readonly<ContainerIdParts> {
  if (lastContainer?.text !== text) lastContainer = { text, parts: containerIdParts(text) };
  return lastContainer.parts;
}

function containerIdParts(text: string): ContainerIdParts {
  const [, epoch = '0', clusterId, application, attempt, sequence] =
    CONTAINER.exec(text) ?? malformed(text, 'container_1700000000000_0001_01_000001');
  return {
    epoch: Number(epoch),
    applicationId: applicationOf(clusterId, application),
    attempt: Number(attempt),
    sequence: Number(sequence),
  };
}

export type TaskType = 'm' | 'r';

export interface TaskAttemptIdParts {
  applicationId: string;
  /** A shell job's tasks count as maps. */
  type?: TaskType;
  task: number;
  attempt: number;
}

export function formatTaskAttemptId({ applicationId, type = 'm', task, attempt }: TaskAttemptIdParts): string {
  return `attempt_${stem(applicationId)}_${type}_${padded(task, 6)}_${attempt}`;
}

/** Undefined for any other text, such as the tag of another framework's container. */
export function parseTaskAttemptId(text: string): Required<TaskAttemptIdParts> | undefined {
  const match = /^attempt_(\d{1,15})_(\d{1,9})_([mr])_(\d{1,9})_(\d{1,9})$/.exec(text);
  if (!match) return undefined;
  const [, clusterId, sequence, type, task, attempt] = match;
  return {
    applicationId: applicationOf(clusterId, sequence),
    type: type as TaskType,
    task: Number(task),
    attempt: Number(attempt),
  };
}

function applicationOf(clusterId: string | undefined, sequence: string | undefined): string {
  return formatApplicationId({ clusterId: Number(clusterId), sequence: Number(sequence) });
}

function malformed(text: string, example: string): never {
  throw new HeddleError({ code: 'MALFORMED_ID', text, example });
}

/** Node names appear in paths, lists and `name=label` pairs, so they hold no separators. */
export const isNodeName = (text: string) => /^[A-Za-z0-9][\w.-]{0,252}$/.test(text);

/** YARN writes a node as host:port. Here its name alone tells it. */
export const withoutPort = (node: string): string => node.replace(/:\d+$/, '');

export const isLabelName = (text: string) => /^[A-Za-z0-9][\w-]{0,254}$/.test(text);

/** User names appear in directory paths. */
export const isUserName = (text: string) => /^[\p{L}\p{N}_][\p{L}\p{N}_.@$+-]{0,63}$/u.test(text);
