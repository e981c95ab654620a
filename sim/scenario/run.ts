// A scenario is a text file: one command a line, each followed by what it printed, behind "> ".
// The commands are those of this folder. After each, the cluster runs until nothing more is due at that moment.
import { HeddleError, messageOf } from '../../lib/reasons/reasons.ts';
import { actions } from './actions.ts';
import { Arguments } from './arguments.ts';
import { badNodes } from './bad-nodes.ts';
import { hosts } from './hosts.ts';
import { interventions } from './interventions.ts';
import { mapReduce } from './mapreduce.ts';
import { Scene } from './scene.ts';
import { views } from './views.ts';

const COMMANDS = new Map(
  Object.entries({ ...actions, ...badNodes, ...hosts, ...interventions, ...mapReduce, ...views }),
);

/** Returns the scenario with what it prints now in place of what it printed before. */
export function runScenario(text: string): string {
  const scene = new Scene();
  const lines = text.split('\n').flatMap((line, index) => {
    if (line.startsWith('>')) return [];
    if (line.trim() === '' || line.startsWith('#')) return [line];
    try {
      return [line, ...runCommand(scene, line).map((printed) => `> ${scene.named(printed)}`)];
    } catch (error) {
      throw new Error(`line ${index + 1}, "${line}": ${messageOf(error)}`, { cause: error });
    }
  });
  return lines.join('\n');
}

function runCommand(scene: Scene, line: string): string[] {
  const given = new Arguments(line);
  const command = COMMANDS.get(given.operand());
  if (!command) throw new Error('there is no such command');
  try {
    const printed = command(scene, given) ?? [];
    const unused = [...given.operands, ...Object.keys(given.rest())];
    if (unused.length > 0) throw new Error(`it takes no ${unused.join(', ')}`);
    scene.started?.clock.advance(0);
    return printed;
  } catch (error) {
    if (error instanceof HeddleError) return [`refused ${error.reason.code}`];
    throw error;
  }
}
