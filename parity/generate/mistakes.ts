// Slips that people make in a queue file. Whether one makes the file invalid is for the schedulers to say.
import type { Random } from '../../sim/random.ts';
import { labelKey, type Tree } from './queues.ts';

export function withMistake(random: Random, { keys, leaves }: Tree): Tree['keys'] {
  const { path, labels } = random.pick(leaves);
  const parent = path.slice(0, path.lastIndexOf('.'));
  const label = random.pick(['', ...labels]);
  const [capacity, maximum] = [labelKey(path, label, 'capacity'), labelKey(path, label, 'maximum-capacity')];
  const shifted = (keys[capacity] ?? '').replace(/[\d.]+/, (figure) =>
    String(Number(figure) + random.pick([-5, 0.01, 0.1, 1, 10])),
  );
  const mistakes: Record<string, string | undefined>[] = [
    { [capacity]: shifted },
    { [capacity]: shifted },
    { [capacity]: undefined },
    { [capacity]: random.pick(['2w', '50', '[memory=4096,vcores=4]']) },
    { [capacity]: random.pick(['-1', '120', '40%', 'half', '20000w']) },
    { [maximum]: random.pick(['-1', '150', '5', '0']) },
    { [maximum]: random.pick(['[memory=1024,vcores=1]', '[memory=9999999,vcores=999]']) },
    { [`${parent}.queues`]: `${keys[`${parent}.queues`]},extra` },
    { [`${parent}.queues`]: undefined },
    { [`${path}.accessible-node-labels`]: random.pick(['*', 'fpga', ' ']) },
    { [`${path}.default-node-label-expression`]: random.pick(['gpu', 'fpga']) },
    { [labelKey(random.pick([path, 'root']), 'fpga', 'capacity')]: '100' },
    { [`${parent}.state`]: 'STOPPED', [`${path}.state`]: 'RUNNING' },
    { [`${path}.state`]: random.pick(['PAUSED', 'stopped']) },
    { [`${path}.user-settings.u0.weight`]: random.pick(['-1', '3', '20']) },
    { [`${path}.user-limit-factor`]: 'two' },
    { [`${path}.maximum-allocation-mb`]: '65536' },
    { [`${random.pick([path, parent])}.ordering-policy`]: random.pick(['fair', 'utilization', 'drf']) },
    { [`${path}.maximum-application-lifetime`]: '3600', [`${path}.default-application-lifetime`]: '7200' },
  ];
  const entries = Object.entries({ ...keys, ...random.pick(mistakes) });
  return Object.fromEntries(entries.filter((entry): entry is [string, string] => entry[1] !== undefined));
}
