// Usage: node submit.mjs COMMAND...
// Runs the commands under appmaster.mjs, on the cluster that `heddle` would reach. Its nodes must see this folder.
import { fileURLToPath } from 'node:url';
import { connect } from 'heddle';

const client = connect();
const { id } = await client.submitAppMaster({
  name: 'Two tries',
  // A node gives each AppMaster the path of its own Node.js.
  command: 'exec "$HEDDLE_NODE" "$SCRIPT"',
  environment: {
    SCRIPT: fileURLToPath(new URL('appmaster.mjs', import.meta.url)),
    TASKS: JSON.stringify(process.argv.slice(2)),
  },
});
const { finalStatus, diagnostics } = await client.waitFor(id);
const master = (await client.listContainers(id)).findLast(({ isAppMaster }) => isAppMaster);
process.stdout.write(await client.readLog(master.id));
console.log(`${id} ${finalStatus} ${diagnostics}`.trim());
client.close();
process.exitCode = finalStatus === 'SUCCEEDED' ? 0 : 1;
