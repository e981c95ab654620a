import { basename } from 'node:path';
import { text } from 'node:stream/consumers';
import { Configuration } from '../../lib/config/configuration.ts';
import { jobKeys, jobSettings } from '../../lib/config/keys/job.ts';
import { loadConfiguration } from '../../lib/config/load.ts';
import { checkJobFiles } from '../../lib/job/files.ts';
import { type JobFile, JobSpec, LaunchSpec, type Submission } from '../../lib/protocol/messages.ts';
import { HeddleClient } from '../client.ts';
import { configurationFolder, findConnection } from '../connection.ts';
import { localFile, uploadFiles } from '../files.ts';
import { jobSubmission } from '../job-submission.ts';
import { DEFAULT_MASTER_RESOURCE, DEFAULT_TASK_RESOURCE, shellSubmission } from '../shell-job.ts';
import type { Client, Connection, ShellOptions, SubmitOptions } from './api.ts';
import { demand, only, shellText, sized, textList, texts, whole } from './given.ts';
import { applicationReport, containerReport, nodeReport } from './reports.ts';

const SUBMIT_OPTIONS = [
  'command',
  'environment',
  'resource',
  'files',
  'name',
  'queue',
  'labelExpression',
  'user',
  'settings',
] satisfies (keyof SubmitOptions)[];

export function connect({ address, token }: Connection = foundConnection()): Client {
  demand(typeof address === 'string', 'connection.address', address, 'host:port, as in cluster.connection');
  const client = new HeddleClient({ address, token });
  const { applications } = client;

  async function submit<Options extends SubmitOptions>(
    options: Options,
    known: (keyof Options)[],
    describe: (options: Options, files: JobFile[]) => Submission,
  ) {
    only('options', options, known);
    const local = await Promise.all(textList('files', options.files).map((path) => localFile(path, basename(path))));
    const files = local.map(({ file }) => file);
    checkJobFiles(files);
    const submission = describe(options, files);
    const { name = submission.name, user = '' } = options;
    await uploadFiles(client, local, { user });
    return applicationReport(await client.submit({ ...submission, name, user }));
  }

  async function* contentOf(containerId: string, file: string) {
    for await (const { data } of applications.readLogs({ containerId, files: [file] })) yield data;
  }

  return {
    submitShell: (options) => submit(options, [...SUBMIT_OPTIONS, 'tasks'], shellJob),
    submitAppMaster: (options) => submit(options, SUBMIT_OPTIONS, ownAppMaster),
    waitFor: (applicationId, { signal } = {}) => client.waitFor(applicationId, { signal }).then(applicationReport),
    kill: (applicationId) => applications.kill({ applicationId }).then(applicationReport),
    getApplication: (applicationId) => applications.getApplication({ applicationId }).then(applicationReport),
    listApplications: async () => (await applications.listApplications()).applications.map(applicationReport),
    async listContainers(applicationId) {
      const containers = [];
      for await (const report of applications.listContainers({ applicationId })) containers.push(report);
      return containers.map(containerReport);
    },
    listNodes: async () => (await client.cluster.listNodes()).nodes.map(nodeReport),
    readLog: (containerId, file = 'stdout') => text(contentOf(containerId, file)),
    close: () => client.close(),
  };
}

const foundConnection = (): Connection =>
  findConnection(process.env, loadConfiguration({ folder: configurationFolder(process.env) }));

function configurationOf({ settings, queue, labelExpression }: SubmitOptions): Configuration {
  const values = {
    ...texts('settings', settings),
    ...(queue !== undefined && { [jobKeys.queue.name]: queue }),
    ...(labelExpression !== undefined && { [jobKeys.labelExpression.name]: labelExpression }),
  };
  return Configuration.of(values, 'settings');
}

function shellJob(options: ShellOptions, files: JobFile[]): Submission {
  const { command, environment, tasks = 1 } = options;
  const shell = {
    command: shellText(command),
    environment: texts('environment', environment),
    taskCount: whole('tasks', tasks),
    resource: sized(options.resource, DEFAULT_TASK_RESOURCE),
  };
  return shellSubmission(shell, configurationOf(options), DEFAULT_MASTER_RESOURCE, files);
}

function ownAppMaster(options: SubmitOptions, files: JobFile[]): Submission {
  const configuration = configurationOf(options);
  const submission = jobSubmission(configuration, sized(options.resource, DEFAULT_MASTER_RESOURCE), {
    name: 'AppMaster',
    type: 'YARN',
    job: JobSpec.create({ configuration: jobSettings(configuration), files }),
    // The library gives a later attempt no way to adopt them.
    keepContainers: false,
  });
  const literalEnvironment = {
    ...submission.masterSpec?.literalEnvironment,
    ...texts('environment', options.environment),
  };
  const masterSpec = LaunchSpec.create({
    ...submission.masterSpec,
    command: shellText(options.command),
    literalEnvironment,
    files,
  });
  return { ...submission, masterSpec };
}
