const LONGEST_GIST = 200;

/**
 * The line of a container's diagnostics that is likeliest to name the cause. They end with its stderr, where
 * the cause comes last but for stack frames, closing brackets and the version that a crashing Node prints.
 */
export function gistOf(diagnostics: string): string {
  const lines = diagnostics.trim().split(/\r?\n/);
  const isNoise = (line: string) => /^(\s+at |\s+\.\.\. \d|Node\.js v\d|[\s\]})^]*$)/.test(line);
  // Node prints an error's own fields after its stack, in braces.
  const fields = lines.findLastIndex((line) => /^\s+at .*\{$/.test(line));
  const isInFields = (at: number) => fields >= 0 && at > fields && at <= lines.indexOf('}', fields);
  const line = (lines.findLast((text, at) => !isNoise(text) && !isInFields(at)) ?? '').trim();
  return line.length > LONGEST_GIST ? `${line.slice(0, LONGEST_GIST)}…` : line;
}

/** Ends a sentence about a container that exited with `exitStatus`. */
export function detailOf(diagnostics: string, exitStatus?: number): string {
  const gist = gistOf(diagnostics);
  return gist === '' || gist.endsWith(`exit code ${exitStatus}.`) ? '.' : `: ${gist}`;
}

/** In a container's diagnostics, or in those of a job that it failed. */
const QUOTED_STDERR =
  /(?<=^Container exited with a non-zero exit code \d+\.)\n(?!Job failed as tasks)(.*?)(?=\nJob failed as tasks failed\.|$(?!.))/ms;

/** Parts diagnostics from the end of a task's stderr, which they quote. */
export function splitStderr(diagnostics: string): { rest: string; stderr: string } {
  return { rest: diagnostics.replace(QUOTED_STDERR, ''), stderr: QUOTED_STDERR.exec(diagnostics)?.[1] ?? '' };
}
