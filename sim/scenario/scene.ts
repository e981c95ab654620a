import { Configuration } from '../../lib/config/configuration.ts';
import type { LogLine } from '../../services/appmaster/core/effects.ts';
import { SimulatedCluster } from '../cluster.ts';
import type { PretendMapReduce } from '../mapreduce.ts';
import type { SimulatedNode } from '../node.ts';
import type { SimulatedProcess } from '../process.ts';
import type { ScriptedMaster } from '../scripted-master.ts';
import type { Arguments } from './arguments.ts';

export interface NamedApplication {
  id: string;
  master: ScriptedMaster | undefined;
  /** How often each task was started. */
  starts: Map<number, number>;
  log: LogLine[];
  pretend?: PretendMapReduce;
}

/** A command returns the lines that it prints, if any. */
export type Commands = Record<string, (scene: Scene, given: Arguments) => string[] | undefined>;

/** One scenario's cluster, and the names that it gives to applications. */
export class Scene {
  settings: Record<string, string> = {};
  readonly applications = new Map<string, NamedApplication>();
  readonly brokenNodes = new Map<string, { failsMasters: boolean }>();
  started: SimulatedCluster | undefined;

  /** It starts on first use, with the settings so far. */
  get cluster(): SimulatedCluster {
    this.started ??= new SimulatedCluster(this.configuration);
    return this.started;
  }

  get configuration(): Configuration {
    return Configuration.of(this.settings, 'set');
  }

  application(name: string): NamedApplication {
    return this.applications.get(name) ?? unknown('application', name);
  }

  master(name: string): ScriptedMaster {
    return this.application(name).master ?? unknown('scripted application', name);
  }

  node(name: string): SimulatedNode {
    return this.cluster.nodes.get(name) ?? unknown('node', name);
  }

  /** `rm`, a node's NodeManager or an application's AppMaster, if it runs. */
  process(name: string): SimulatedProcess | undefined {
    if (name === 'rm') return this.cluster.resourceManager?.process;
    return this.applications.has(name) ? this.cluster.masters.get(this.application(name).id) : this.node(name).process;
  }

  /** Puts the scenario's own names in place of ids. */
  named(text: string): string {
    let named = text;
    for (const [name, { id }] of this.applications) {
      named = named.replaceAll(id, name).replaceAll(id.slice('application_'.length), name);
    }
    return named;
  }
}

function unknown(kind: string, name: string): never {
  throw new Error(`there is no ${kind} ${name}`);
}
