import { useLayoutEffect, useRef } from 'preact/hooks';
import uPlot from 'uplot';
import { useCell } from '../data/cell.ts';
import { paint, theme } from '../data/theme.ts';
import { useWidth } from '../parts/canvas.tsx';

export interface Line {
  label: string;
  colour: string;
  values: readonly number[];
  dash?: number[];
  isFilled?: boolean;
}

export interface Unit {
  field: 'memoryMb' | 'vcores';
  format: (amount: number) => string;
  /** The steps that an axis may take. */
  steps: number[];
}

interface ChartProps {
  label: string;
  timesMs: readonly number[];
  lines: readonly Line[];
  unit: Unit;
}

const HEIGHT = 140;
const SHORTEST_SPAN_MS = 30_000;

const dashName = ([length]: number[] = []) => (length === undefined ? 'solid' : length > 2 ? 'dashed' : 'dotted');

function optionsFor(lines: readonly Line[], unit: Unit, width: number): uPlot.Options {
  const axis = {
    stroke: paint('var(--muted)'),
    font: `11px ${getComputedStyle(document.body).fontFamily}`,
    grid: { stroke: paint('var(--track)'), width: 1 },
    ticks: { show: false },
  };
  const times: uPlot.Axis.Values = (_plot, ticks, _axis, _space, stepMs) => {
    const format = uPlot.fmtDate(stepMs < 60_000 ? '{HH}:{mm}:{ss}' : '{HH}:{mm}');
    return ticks.map((ms) => format(new Date(ms)));
  };
  return {
    width,
    height: HEIGHT,
    ms: 1,
    legend: { markers: { dash: (_plot, index) => dashName(lines[index - 1]?.dash) } },
    cursor: { y: false, drag: { x: false } },
    scales: {
      x: { range: (_plot, first, last) => [Math.min(first, last - SHORTEST_SPAN_MS), last] },
      y: { range: (_plot, _least, most) => [0, Math.max(1.05 * most, unit.steps[0] ?? 1)] },
    },
    axes: [
      { ...axis, grid: { show: false }, size: 24, space: 80, values: times },
      { ...axis, size: 56, incrs: unit.steps, values: (_plot, ticks) => ticks.map(unit.format) },
    ],
    series: [
      { label: 'Time', value: '{HH}:{mm}:{ss}', class: 'time' },
      ...lines.map(
        ({ label, colour, dash, isFilled }): uPlot.Series => ({
          label,
          dash,
          stroke: paint(colour),
          fill: isFilled ? paint(`color-mix(in srgb, ${colour} 18%, transparent)`) : undefined,
          width: 2,
          points: { show: false },
          paths: uPlot.paths.stepped?.({ align: 1 }),
          // Until the pointer picks a time, the legend has the latest values.
          value: (plot, amount, index) => unit.format(amount ?? plot.data[index]?.at(-1) ?? 0),
        }),
      ),
    ],
  };
}

export function Chart({ label, timesMs, lines, unit }: ChartProps) {
  const frame = useRef<HTMLElement>(null);
  const plot = useRef<uPlot>(null);
  const width = useWidth(frame);
  const look = JSON.stringify([useCell(theme), lines.map((line) => [line.label, line.colour])]);
  const data: uPlot.AlignedData = [[...timesMs], ...lines.map(({ values }) => [...values])];
  useLayoutEffect(() => {
    if (!frame.current || width === 0) return undefined;
    const made = new uPlot(optionsFor(lines, unit, width), data, frame.current);
    plot.current = made;
    return () => made.destroy();
  }, [look, unit, width]);
  useLayoutEffect(() => plot.current?.setData(data), [timesMs]);
  return <figure ref={frame} aria-label={label} />;
}
