// When each NodeManager was away, by the clock of whoever hit it. The cluster's own account is not asked for.
import { EXPIRY_MS, HEARTBEAT_MS } from './cluster.ts';

/** A NodeManager that is running again may need this long to be heard, on a busy machine. */
const RETURN_MS = 500;

interface Absence {
  fromMs: number;
  toMs: number;
}

export class Absences {
  private readonly byNode = new Map<string, Absence[]>();

  /** From the signal until SIGCONT, or until the next NodeManager has registered. Call in order for each node. */
  add(node: string, fromMs: number, backMs: number): void {
    const absences = this.byNode.get(node) ?? [];
    this.byNode.set(node, absences);
    const last = absences.at(-1);
    if (last && fromMs <= last.toMs) last.toMs = backMs + RETURN_MS;
    else absences.push({ fromMs, toMs: backMs + RETURN_MS });
  }

  /** Whether no absence that touches this span was long enough for the node to be declared lost. */
  stayedUp(node: string, fromMs: number, toMs: number): boolean {
    return !this.byNode.get(node)?.some((away) => isLong(away) && away.fromMs <= toMs && away.toMs >= fromMs);
  }

  get longOnes(): number {
    return [...this.byNode.values()].flat().filter(isLong).length;
  }
}

/** Its last beat may have come an interval before the signal. */
const isLong = ({ fromMs, toMs }: Absence) => toMs - fromMs + HEARTBEAT_MS >= EXPIRY_MS;
