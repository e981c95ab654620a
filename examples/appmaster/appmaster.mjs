// An AppMaster that runs each command of $TASKS, a JSON array, in a container of its own.
// A task that fails is tried once more, with its node blacklisted, so the partition needs two nodes.
import { registerAppMaster } from 'heddle';

const commands = JSON.parse(process.env.TASKS);
const master = await registerAppMaster();
let finished = 0;

async function attempt(command) {
  const container = await master.allocate({ resource: { memoryMb: 512 } });
  const { exitStatus, node } = await container.run(command);
  console.log(`${command}: ended with ${exitStatus} on ${node}`);
  return { succeeded: exitStatus === 0, node };
}

let blacklisted;
async function runTask(command) {
  let result = await attempt(command);
  if (!result.succeeded) {
    // Only one node at a time, or a task that fails everywhere would leave the job nowhere to run.
    if (result.node !== blacklisted)
      master.updateBlacklist({ add: [result.node], remove: blacklisted ? [blacklisted] : [] });
    blacklisted = result.node;
    result = await attempt(command);
  }
  master.reportProgress(++finished / commands.length);
  return result.succeeded;
}

const results = await Promise.all(commands.map(runTask));
const failed = commands.filter((_, index) => !results[index]);
if (failed.length === 0) await master.finish('SUCCEEDED');
else await master.finish('FAILED', `These failed twice: ${failed.join(', ')}`);
