import manifest from '../../../package.json' with { type: 'json' };

/** Clients choose features by the version, so it is that of the Hadoop whose API this is. */
export const HADOOP_VERSION = '3.4.1';
const BUILD = `${HADOOP_VERSION} from Heddle ${manifest.version}`;

/** A build holds no date, so that two builds of one source are the same. */
export const buildInfo = (daemon: 'resourceManager' | 'nodeManager') => ({
  [`${daemon}Version`]: HADOOP_VERSION,
  [`${daemon}BuildVersion`]: BUILD,
  [`${daemon}VersionBuiltOn`]: 'Unknown',
  hadoopVersion: HADOOP_VERSION,
  hadoopBuildVersion: BUILD,
  hadoopVersionBuiltOn: 'Unknown',
});
