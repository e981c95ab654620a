import { useState } from 'preact/hooks';
import type { Fault } from '../../lib/protocol/messages.ts';
import { call } from '../data/api.ts';
import { useMay } from '../data/session.ts';
import { words } from '../format.ts';
import { DialogButton, type Fields, Form } from '../parts/dialog.tsx';

const EFFECTS: Record<Fault['kind'], string> = {
  TASKS_FAIL: 'Every task here fails, while the node looks healthy.',
  UNHEALTHY: 'The node reports itself unhealthy, and gets no containers.',
  DISCONNECT: 'Its heartbeat stops, and its containers run on.',
  CRASH: 'The NodeManager dies, and must be started again by hand.',
  DISK_FULL: 'Directories leave service as if they were full.',
  DISK_FAIL: 'Directories leave service as if they were broken.',
};

function FaultForm({ path, close }: { path: string; close: () => void }) {
  const [chosen, choose] = useState('TASKS_FAIL');
  const inject = (field: Fields) =>
    call(path, { method: 'POST', body: { kind: chosen, disk: field('disk') || undefined } });
  return (
    <Form action="Inject" isDangerous send={inject} close={close}>
      {Object.entries(EFFECTS).map(([kind, effect]) => (
        <label key={kind} class="option">
          <input type="radio" name="kind" checked={kind === chosen} onChange={() => choose(kind)} />
          <span>
            {words(kind)} <small>{effect}</small>
          </span>
        </label>
      ))}
      {chosen.startsWith('DISK_') && (
        <label>
          Directories
          <select name="disk">
            <option value="">All</option>
            <option>SSD</option>
            <option>DISK</option>
          </select>
        </label>
      )}
    </Form>
  );
}

/** A node that is out of touch cannot report its faults, so `mayHaveFaults` is true of it too. */
export function FaultButtons({ node, mayHaveFaults }: { node: string; mayHaveFaults: boolean }) {
  const path = `/nodes/${encodeURIComponent(node)}/faults`;
  if (!useMay('changeFaults')) return null;
  return (
    <>
      {mayHaveFaults && (
        <DialogButton text="Clear faults" title={`Clear the faults of ${node}?`}>
          {(close) => <Form action="Clear" send={() => call(path, { method: 'DELETE' })} close={close} />}
        </DialogButton>
      )}
      <DialogButton text="Inject a fault" title={`Break ${node} on purpose`}>
        {(close) => <FaultForm path={path} close={close} />}
      </DialogButton>
    </>
  );
}
