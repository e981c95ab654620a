// Where the client, the AppMaster, the nodes and the tasks of a MapReduce job find each other's files.

export const PLAN_FILE = 'job.plan';

/** Under one of the application's local directories. */
export const mapOutputFile = (attemptId: string): string => `output/${attemptId}/file.out`;
export const mapIndexFile = (attemptId: string): string => `${mapOutputFile(attemptId)}.index`;

/** The AppMaster makes it before any task runs, and removes it once it has committed the job. */
export const stagingDirectory = (outputDirectory: string, applicationId: string): string =>
  `${outputDirectory}/_temporary/${applicationId}`;

/** All that an attempt leaves here goes into the output folder, if the AppMaster picks that attempt. */
export const attemptDirectory = (outputDirectory: string, applicationId: string, attemptId: string): string =>
  `${stagingDirectory(outputDirectory, applicationId)}/${attemptId}`;
