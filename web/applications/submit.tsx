import { useRef } from 'preact/hooks';
import type { ShellJobRequest } from '../../lib/dashboard/api.ts';
import type { ApplicationReport } from '../../lib/protocol/messages.ts';
import { go, paths } from '../data/address.ts';
import { call } from '../data/api.ts';
import { useCell } from '../data/cell.ts';
import { summary } from '../data/live.ts';
import { useMay } from '../data/session.ts';
import { queueTitle } from '../format.ts';
import { DialogButton, type Fields, Form } from '../parts/dialog.tsx';

function jobIn(field: Fields): ShellJobRequest {
  const text = (name: string) => field(name) || undefined;
  const number = (name: string) => (field(name) ? Number(field(name)) : undefined);
  const settings = field('settings')
    .split('\n')
    .filter((line) => line.trim() !== '')
    .map((line) => line.split(/=(.*)/s, 2).map((part) => part.trim()));
  return {
    command: field('command'),
    name: text('name'),
    queue: text('queue'),
    labelExpression: text('label'),
    tasks: number('tasks'),
    memoryMb: number('memory'),
    vcores: number('vcores'),
    configuration: Object.fromEntries(settings.map(([key, value = '']) => [key, value])),
  };
}

function SubmitForm({ close }: { close: () => void }) {
  const known = useCell(summary);
  const last = useRef({ job: '', requestId: '' });
  async function submit(field: Fields) {
    const job = jobIn(field);
    // Sending the same job again after a lost answer must not start it twice.
    if (last.current.job !== JSON.stringify(job)) {
      last.current = { job: JSON.stringify(job), requestId: crypto.getRandomValues(new Uint32Array(4)).join('-') };
    }
    const body = { ...job, requestId: last.current.requestId };
    go(paths.application((await call<ApplicationReport>('/jobs', { method: 'POST', body })).id));
  }
  return (
    <Form action="Submit" send={submit} close={close}>
      <label>
        Command
        <textarea name="command" rows={3} required spellcheck={false} placeholder='echo "task $HEDDLE_TASK_INDEX"' />
      </label>
      <div class="fields">
        <label>
          Name
          <input name="name" autocomplete="off" placeholder="Optional" />
        </label>
        <label>
          Queue
          <select name="queue">
            <option value="">Your default</option>
            {known?.leafQueues.map((queue) => (
              <option key={queue} value={queue}>
                {queueTitle(queue)}
              </option>
            ))}
          </select>
        </label>
        <label>
          Node label
          <input name="label" list="labels" autocomplete="off" placeholder="Queue’s default" />
          <datalist id="labels">
            {known?.partitions.map(({ name }) => name && <option key={name} value={name} />)}
          </datalist>
        </label>
        <label>
          Tasks
          <input name="tasks" type="number" min="1" placeholder="1" />
        </label>
        <label>
          Memory each (MB)
          <input name="memory" type="number" min="1" placeholder="Default" />
        </label>
        <label>
          Vcores each
          <input name="vcores" type="number" min="1" placeholder="1" />
        </label>
      </div>
      <label>
        Settings, one key=value a line
        <textarea name="settings" rows={2} spellcheck={false} placeholder="heddle.blacklist.policy=adaptive" />
      </label>
    </Form>
  );
}

export function SubmitButton() {
  if (!useMay('submit')) return null;
  return (
    <DialogButton text="New job" kind="primary" title="Run a shell job">
      {(close) => <SubmitForm close={close} />}
    </DialogButton>
  );
}
