import type { ContainerStatus, Grant, LaunchSpec, NodeDirectory, StorageNeed } from '../../../lib/protocol/messages.ts';
import { HeddleError } from '../../../lib/reasons/reasons.ts';
import { DirectoryAllocator } from '../../../lib/storage/directory-allocator.ts';
import type { StorageNeeds } from '../../../lib/storage/storage.ts';
import type { Condition } from './condition.ts';
import { applicationPath, type Placement, place, userPath } from './directories.ts';
import { problemsOf } from './disks.ts';
import type { LaunchDirectories } from './effects.ts';

export interface Placed {
  directories: LaunchDirectories;
  status: Pick<ContainerStatus, 'workDirectory' | 'logDirectory' | 'localStorage' | 'logStorage'>;
  roots: string[];
}

/** Gives each container its work and log directories, which are chosen independently. */
export class Placer {
  private readonly allocators = { local: new DirectoryAllocator(), log: new DirectoryAllocator() };

  constructor(private readonly condition: Condition) {}

  /** Throws a HeddleError if no directory in service will do. */
  place({ containerId, user }: Grant, applicationId: string, needs: StorageNeeds, spec?: LaunchSpec): Placed {
    const { stateProblem } = this.condition.disks;
    if (stateProblem) throw new HeddleError(stateProblem);
    const { localDirectories, logDirectories } = this.condition.description;
    const [application, logs] = [applicationPath(user, applicationId), `${applicationId}/${containerId}`];
    const fileBytes = (spec?.files ?? []).reduce((sum, { bytes }) => sum + bytes, 0);
    const local = this.choose('local', localDirectories, needs.localStorage, fileBytes);
    // Spark spreads its scratch files over all of LOCAL_DIRS, so their order would not keep it on the type that it asks for.
    if (spec?.hadoop && local.root.type === needs.localStorage?.type)
      local.roots = local.roots.filter(({ type }) => type === local.root.type);
    const log = this.choose('log', logDirectories, needs.logStorage, 0);
    const workDirectory = `${local.root.path}/${application}/${containerId}`;
    const logDirectory = `${log.root.path}/${logs}`;
    const under = ({ roots }: Placement, relativePath: string) => roots.map(({ path }) => `${path}/${relativePath}`);
    return {
      directories: {
        workDirectory,
        logDirectory,
        applicationDirectories: under(local, application),
        userDirectories: under(local, userPath(user)),
        localTypes: local.roots.map(({ type }) => type),
        logDirectories: under(log, logs),
      },
      status: {
        workDirectory,
        logDirectory,
        localStorage: { asked: needs.localStorage, given: local.root.type },
        logStorage: { asked: needs.logStorage, given: log.root.type },
      },
      roots: [...local.roots, ...log.roots].map(({ path }) => path),
    };
  }

  private choose(use: 'local' | 'log', all: NodeDirectory[], need: StorageNeed | undefined, bytes: number): Placement {
    const placement = place(this.allocators[use], this.condition.disks.inService(all), need, bytes);
    if (placement) return placement;
    const ensured = need?.ensure ? need.type : undefined;
    const problems = problemsOf(all.filter(({ type }) => type === (ensured ?? type)));
    throw new HeddleError({ code: 'NO_DIRECTORY', node: this.condition.description.name, use, ensured, problems });
  }
}
