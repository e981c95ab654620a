// Fetches and builds what the mini cluster needs. The result is kept until one of this folder's files changes.
import { execFileSync, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { say } from '../../../cli/output.ts';
import { messageOf } from '../../../lib/reasons/reasons.ts';
import { buildJava } from '../../../parity/java.ts';
import { Missing } from '../../measure.ts';
import { withScratch } from '../../scratch.ts';
import { type Installation, startMiniCluster } from './mini-cluster.ts';
import { type SetUp, TUNED, withMapReduce } from './set-ups.ts';

const SOURCES = fileURLToPath(new URL('.', import.meta.url));
const CACHE = fileURLToPath(new URL('../../.cache/mini-cluster', import.meta.url));
const [JARS, CLASSES, OWN_JAR] = [join(CACHE, 'jars'), join(CACHE, 'classes'), join(CACHE, 'driver.jar')];
const [ARCHIVE, BUILT_FROM] = [join(CACHE, 'classes.jsa'), join(CACHE, 'built-from')];

let installed: Promise<Installation> | undefined;

export async function installHadoop({ sharesClasses }: SetUp): Promise<Installation> {
  installed ??= install().catch((error) => {
    throw new Missing(messageOf(error));
  });
  // With -Xshare:on, a JVM that cannot use the archive fails, where it would otherwise just be slow.
  return { ...(await installed), flags: sharesClasses ? ['-Xshare:on', `-XX:SharedArchiveFile=${ARCHIVE}`] : [] };
}

async function install(): Promise<Installation> {
  const settings = spawnSync('java', ['-XshowSettings:properties', '-version'], { encoding: 'utf8' }).stderr ?? '';
  const [javaHome, version] = [/java\.home = (.*)/, /java\.vm\.version = (.*)/].map((line) => line.exec(settings)?.[1]);
  if (!javaHome) throw new Error('There is no `java`. The comparison needs JDK 17, and Maven.');
  const sources = readdirSync(SOURCES).filter((name) => !name.endsWith('.ts'));
  const parts = [CACHE, version, ...sources.map((name) => readFileSync(join(SOURCES, name), 'utf8'))];
  const fingerprint = createHash('sha256').update(parts.join('\0')).digest('hex');
  if (existsSync(BUILT_FROM) && readFileSync(BUILT_FROM, 'utf8') === fingerprint) return installation(javaHome);

  rmSync(CLASSES, { recursive: true, force: true });
  buildJava({ sources: SOURCES, pom: join(SOURCES, 'pom.xml'), jars: JARS, classes: CLASSES });
  // An archive takes classes only from jars.
  execFileSync('jar', ['--create', '--file', OWN_JAR, '-C', CLASSES, '.']);
  await archiveClasses(installation(javaHome));
  writeFileSync(BUILT_FROM, fingerprint);
  return installation(javaHome);
}

function installation(javaHome: string): Installation {
  const jars = readdirSync(JARS).map((name) => join(JARS, name));
  return {
    javaHome,
    jars: [OWN_JAR, ...jars.filter((jar) => !jar.endsWith('-tests.jar')).sort()],
    testJars: jars.filter((jar) => /hadoop-(common|yarn-server-tests)-[\d.]+-tests\.jar$/.test(jar)),
    flags: [],
  };
}

/** Runs a job of each kind, and archives every class that any JVM loaded. */
function archiveClasses(plain: Installation): Promise<void> {
  say("Archiving Hadoop's classes for its tuned set-up. This is done once.");
  return withScratch(async (scratch) => {
    const [lists, data] = [scratch.folder('lists'), scratch.folder('data')];
    const flags = [`-XX:DumpLoadedClassList=${join(lists, '%p')}`];
    const cluster = await startMiniCluster(withMapReduce(TUNED), { ...plain, flags }, scratch);
    writeFileSync(join(data, 'words'), 'one two two\n');
    await cluster.time('shell', 1, 'true');
    await cluster.time('wordcount', join(data, 'words'), join(data, 'counted'));
    await cluster.stop();

    // A list numbers its classes, and one JVM's numbers would clash with another's. Its last line may be cut short.
    const lines = readdirSync(lists).flatMap((name) =>
      readFileSync(join(lists, name), 'utf8').split('\n').slice(0, -1),
    );
    const list = join(data, 'classes');
    writeFileSync(list, [...new Set(lines.map((line) => line.replace(/ id: \d+$/, '')))].join('\n'));
    rmSync(ARCHIVE, { force: true });
    const dump = ['-Xshare:dump', `-XX:SharedClassListFile=${list}`, `-XX:SharedArchiveFile=${ARCHIVE}`];
    execFileSync('java', [...dump, '-cp', plain.jars.join(delimiter)], { stdio: 'pipe', maxBuffer: 2 ** 26 });
  });
}
