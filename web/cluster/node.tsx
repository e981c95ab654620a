import type { NodeDescription, PlacedContainer } from '../../lib/protocol/messages.ts';
import { attemptName } from '../application/attempts.ts';
import { paths } from '../data/address.ts';
import { useLive } from '../data/live.ts';
import { moment, resources } from '../format.ts';
import { usePage } from '../parts/controls.tsx';
import { ApplicationLink, Badge, QueueLink, Reasons } from '../parts/marks.tsx';
import { Facts, Panel, Table, Unavailable, View } from '../parts/view.tsx';
import { FaultButtons } from './faults.tsx';
import { Storage, Troubles, troublesOf } from './node-card.tsx';

function Containers({ containers }: { containers: readonly PlacedContainer[] }) {
  const [shown, pager] = usePage(containers, 50, 'page');
  if (containers.length === 0) return <p class="muted">Nothing is running here.</p>;
  return (
    <>
      <Table columns={['Application', 'Container', 'Queue', 'Size', 'Storage', 'Started']}>
        {shown.map(
          ({ container, applicationId, applicationName, applicationType, queue }) =>
            container && (
              <tr key={container.id}>
                <td>
                  <ApplicationLink id={applicationId} name={applicationName} />
                </td>
                <td>
                  <a href={`${paths.application(applicationId)}?container=${container.id}`} title={container.id}>
                    {attemptName(container, applicationType)}
                  </a>
                </td>
                <td>
                  <QueueLink queue={queue} />
                </td>
                <td>{resources(container.resource)}</td>
                <td>{container.localStorage?.given}</td>
                <td>{container.startedMs ? moment(container.startedMs) : 'Not yet'}</td>
              </tr>
            ),
        )}
      </Table>
      {pager}
    </>
  );
}

function Directories({ description }: { description: NodeDescription }) {
  const directories = [
    ...description.localDirectories.map((directory) => ({ ...directory, holds: 'Work' })),
    ...description.logDirectories.map((directory) => ({ ...directory, holds: 'Logs' })),
  ];
  return (
    <Table columns={['Type', 'Holds', 'Health', 'Directory']}>
      {directories.map(({ type, holds, path, problem }) => (
        <tr key={holds + path}>
          <td>{type}</td>
          <td>{holds}</td>
          <td>
            <Badge tone={problem ? 'bad' : 'good'}>{problem ? 'Out of service' : 'In service'}</Badge>
          </td>
          <td class="text">
            <code>{path}</code>
          </td>
        </tr>
      ))}
    </Table>
  );
}

function applicationLinks(ids: readonly string[]) {
  return ids.length > 0 && ids.slice(0, 10).map((id) => <ApplicationLink key={id} id={id} name={id} />);
}

export function NodeView({ name }: { name: string }) {
  const { node: detail, problem } = useLive(['node'], { node: name });
  const report = detail?.node;
  const description = report?.description;
  if (!detail || !report || !description || problem) return <Unavailable what="this node" problem={problem} />;

  const condition = { ...report, faults: description.faults, listings: detail.listedBy.length };
  const isWell = troublesOf(condition).length === 0 && report.reasons.length === 0;
  const attributes = Object.entries(description.attributes).map((pair) => pair.join('='));
  return (
    <View
      title={description.name}
      beside={isWell ? <Badge tone="good">Healthy</Badge> : <Troubles node={condition} />}
      tools={<FaultButtons node={description.name} mayHaveFaults={!isWell} />}
    >
      <div class="panel">
        <Reasons reasons={report.reasons} />
        <Facts
          facts={{
            Partition: report.partition || 'Default',
            'In use': resources(report.used),
            Capacity: resources(description.resource),
            Rack: description.rack,
            Address: description.address,
            Attributes: attributes.join(', '),
            'Blacklisted by': applicationLinks(detail.listedBy),
            'Blamed by': applicationLinks(report.blamedBy),
          }}
        />
      </div>
      <Panel title="Containers">
        <Containers containers={detail.containers} />
      </Panel>
      <Panel title="Storage" tools={detail.storage.map((use) => <Storage key={use.type} use={use} />)}>
        <Directories description={description} />
      </Panel>
    </View>
  );
}
