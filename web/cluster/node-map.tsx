import type { NodeTile } from '../../lib/protocol/messages.ts';
import { go, paths } from '../data/address.ts';
import { paint } from '../data/theme.ts';
import { counted, memory } from '../format.ts';
import { Canvas } from '../parts/canvas.tsx';
import { queueColour } from '../parts/marks.tsx';
import { needsAttention, troublesOf, usedMemory } from './node-card.tsx';

/** Every node of a large partition as a small square, filled from below by the queues that use it. */
export function NodeMap({ nodes, queues }: { nodes: readonly NodeTile[]; queues: readonly string[] }) {
  const pitch = nodes.length > 1000 ? 10 : 18;
  const side = pitch - 2;
  const columnsAt = (width: number) => Math.max(1, Math.floor(width / pitch));

  function draw(context: CanvasRenderingContext2D, width: number) {
    const columns = columnsAt(width);
    const colours = queues.map((queue) => paint(queueColour(queue)));
    const [idle, bad] = [paint('var(--track)'), paint('var(--bad)')];
    for (const [index, node] of nodes.entries()) {
      const [x, y] = [(index % columns) * pitch, Math.floor(index / columns) * pitch];
      if (needsAttention(node)) {
        context.strokeStyle = bad;
        context.lineWidth = 2;
        context.stroke(new Path2D(`M${x} ${y}l${side} ${side}m0 ${-side}l${-side} ${side}`));
        continue;
      }
      // One that has left, or is awaited, is a gap.
      if (node.state !== 'RUNNING') continue;
      context.fillStyle = idle;
      context.fillRect(x, y, side, side);
      const whole = Math.max(node.memoryMb, usedMemory(node), 1);
      let top = y + side;
      for (const { queue, memoryMb } of node.slices) {
        const height = (side * memoryMb) / whole;
        top -= height;
        context.fillStyle = colours[queue] ?? idle;
        context.fillRect(x, top, side, height);
      }
    }
  }

  function find(x: number, y: number, width: number) {
    const [column, columns] = [Math.floor(x / pitch), columnsAt(width)];
    const node = column < columns ? nodes[Math.floor(y / pitch) * columns + column] : undefined;
    if (!node) return undefined;
    const use = `${node.name}: ${memory(usedMemory(node))} of ${memory(node.memoryMb)}`;
    return { hint: [use, ...troublesOf(node).map(([text]) => text)].join('\n'), open: () => go(paths.node(node.name)) };
  }

  return (
    <Canvas
      label={`A map of ${counted(nodes.length, 'node')}, which are listed below`}
      heightAt={(width) => Math.ceil(nodes.length / columnsAt(width)) * pitch}
      draw={draw}
      find={find}
    />
  );
}
