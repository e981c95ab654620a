// Which cluster's state `backup` and `restore` mean.
import { existsSync } from 'node:fs';
import type { Command } from 'commander';
import { configurationFolder, heddleHome } from '../../client/connection.ts';
import type { Configuration } from '../../lib/config/configuration.ts';
import { resourceManagerKeys } from '../../lib/config/keys/resourcemanager.ts';
import { loadConfiguration } from '../../lib/config/load.ts';
import { HeddleError } from '../../lib/reasons/reasons.ts';
import { clientCommand, configurationOf, type SessionFlags } from '../session.ts';
import { planCluster, resolveFolder } from './plan.ts';
import { readRecord } from './record.ts';

export interface StatePlace {
  /** The ResourceManager's. */
  configuration: Configuration;
  directory: string;
  isMadeByUp: boolean;
}

export const stateCommand = (name: string, description: string, file: string): Command =>
  clientCommand(name, description, `heddle ${name} cluster.backup examples/labels`)
    .argument('<file>', file)
    .argument('[folder]', 'the folder that `heddle up` is given; for a ResourceManager started by hand, use --conf');

/** What the command line names, else the cluster that is up, else one started by hand, else that of a bare `up`. */
export function statePlace(command: Command, flags: SessionFlags, givenFolder: string | undefined): StatePlace {
  if (givenFolder !== undefined && flags.conf !== undefined)
    throw new HeddleError({ code: 'BAD_USAGE', command: command.name(), detail: 'Give a folder or --conf, not both' });
  if (givenFolder !== undefined) return ofUp(resolveFolder(givenFolder), flags.define);
  const isNamed = flags.conf !== undefined || flags.define !== undefined;
  const record = isNamed ? undefined : readRecord(heddleHome(process.env));
  if (record) return ofUp(record.folder, record.settings);
  const byHand = placeOf(configurationOf(flags), false);
  return isNamed || configurationFolder(process.env) || existsSync(byHand.directory) ? byHand : ofUp(undefined);
}

function ofUp(folder: string | undefined, settings = {}): StatePlace {
  const { resourceManager } = planCluster(heddleHome(process.env), folder, settings);
  return placeOf(loadConfiguration({ folder, overrides: resourceManager }), true);
}

function placeOf(configuration: Configuration, isMadeByUp: boolean): StatePlace {
  return { configuration, directory: configuration.get(resourceManagerKeys.stateDirectory), isMadeByUp };
}
