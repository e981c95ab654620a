import type { RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { useCell } from '../data/cell.ts';
import { theme } from '../data/theme.ts';

export function useWidth(element: RefObject<HTMLElement | null>): number {
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const { current } = element;
    if (!current) return undefined;
    const measure = () => setWidth(current.clientWidth);
    const observer = new ResizeObserver(measure);
    observer.observe(current);
    measure();
    return () => observer.disconnect();
  }, [element]);
  return width;
}

interface CanvasProps {
  label: string;
  heightAt: (width: number) => number;
  draw: (context: CanvasRenderingContext2D, width: number) => void;
  /** What is under the pointer. The same must be within reach of the keyboard elsewhere in the view. */
  find: (x: number, y: number, width: number) => { hint: string; open: () => void } | undefined;
}

/** For more things than the DOM can hold. It fills its parent's width. */
export function Canvas({ label, heightAt, draw, find }: CanvasProps) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const width = useWidth(canvas);
  const height = width > 0 ? heightAt(width) : 0;
  useCell(theme);
  useLayoutEffect(() => {
    const context = canvas.current?.getContext('2d');
    if (!context || width === 0) return;
    context.canvas.width = width * devicePixelRatio;
    context.canvas.height = height * devicePixelRatio;
    context.scale(devicePixelRatio, devicePixelRatio);
    draw(context, width);
  });
  return (
    <canvas
      ref={canvas}
      class="drawing"
      role="img"
      aria-label={label}
      style={{ height: `${height}px` }}
      onMouseMove={({ offsetX, offsetY, currentTarget }) => {
        currentTarget.title = find(offsetX, offsetY, width)?.hint ?? '';
      }}
      onClick={({ offsetX, offsetY }) => find(offsetX, offsetY, width)?.open()}
    />
  );
}
