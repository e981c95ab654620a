import { HeddleError } from '../../lib/reasons/reasons.ts';
import { REFUSED } from '../failure.ts';
import { DEFAULT_SIZE_LIMIT_MB, type LogFlags, parseLogFlags } from '../logs/flags.ts';
import { followLogs } from '../logs/follow.ts';
import { showContainers, showFiles, showNodes } from '../logs/listings.ts';
import { FramedLogs, JsonLogs, type LogPrinter, SavedLogs } from '../logs/printers.ts';
import { type Listing, LogReader } from '../logs/reader.ts';
import { selected, selectionOf, spanOf } from '../logs/selection.ts';
import { containersIn } from '../lookup/containers.ts';
import { withClient } from '../session.ts';

export async function run(args: string[]): Promise<number> {
  const flags = parseLogFlags(args);
  return withClient(flags, async (client) => {
    const selection = await selectionOf(client, flags);
    const { applicationId: id, containerId } = selection;
    const application = await client.applications.getApplication({ applicationId: id });
    if (flags.appOwner !== undefined && flags.appOwner !== application.user) {
      throw new HeddleError({ code: 'OTHER_OWNER', id, owner: application.user, given: flags.appOwner });
    }
    const all = containerId
      ? [await client.applications.getContainer({ containerId })]
      : await containersIn(client, selection);
    const containers = selected(all, selection);
    if (flags.follow) return followLogs(client, selection, containers, flags);
    if (containers.length === 0) throw new HeddleError({ code: 'NO_LOGS', id });

    const reader = new LogReader(client, flags);
    if (flags.list_nodes) showNodes(containers, flags);
    else if (flags.show_application_log_info) showContainers(application, containers, flags);
    else {
      const listings = await reader.list(containers);
      if (listings.length === 0 && !reader.hasSkipped) throw new HeddleError({ code: 'NO_LOGS', id });
      if (flags.show_container_log_info) showFiles(listings, flags);
      else await copyAll(reader, listings, printerFor(flags, application.type === 'MAPREDUCE'), flags);
    }
    return reader.hasSkipped ? REFUSED : 0;
  });
}

function printerFor({ out, json = false, indices, failed = false }: LogFlags, isMapReduce: boolean): LogPrinter {
  const namesTasks = isMapReduce || failed || indices !== undefined;
  if (out !== undefined) return new SavedLogs(out, namesTasks, json);
  return json ? new JsonLogs() : new FramedLogs(namesTasks);
}

async function copyAll(reader: LogReader, listings: Listing[], printer: LogPrinter, flags: LogFlags): Promise<void> {
  const { size_limit_mb: limitMb = DEFAULT_SIZE_LIMIT_MB } = flags;
  const bytes = listings.flatMap(({ files }) => files).reduce((sum, f) => sum + spanOf(f.fileBytes, flags).maxBytes, 0);
  const totalMb = Math.ceil(bytes / 2 ** 20);
  if (limitMb >= 0 && totalMb > limitMb) throw new HeddleError({ code: 'LOGS_TOO_LARGE', totalMb, limitMb });
  for (const listing of listings) {
    if (process.stdout.writable) await reader.copy(listing, printer);
  }
  await printer.finish();
}
