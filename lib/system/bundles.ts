// Runs the bundles that build.js puts in dist/, through the code cache. It works only from there.
// They are CommonJS, because Node's loader of ES modules is slow to start and takes no bytecode.
import { compile } from './code-cache.ts';

/** By then a daemon has run all that it needs to start, and little else. */
const SAVE_AFTER_MS = 3000;

/** How a bundle asks for a library that has a bundle of its own. */
const LIBRARY_PREFIX = 'bundle:';

// Not in $TMPDIR, which may be a job's own, or a folder in which others can rename what is ours.
const CACHE_DIRECTORY = `/tmp/heddle-code-cache-${process.geteuid?.()}`;

const HEAP_LIMIT_FLAG = /^(--max-(?:old|semi)-space-size)=/;

/** A run that only prints help compiles too little to be worth keeping, so it passes false. */
export function runProgram(program: string, isTypical = true): void {
  const flags = forgetHeapLimits(process.execArgv);
  const libraries = new Map<string, unknown>();

  function requireInBundle(id: string): unknown {
    if (!id.startsWith(LIBRARY_PREFIX)) return require(id);
    if (!libraries.has(id)) libraries.set(id, run(id.slice(LIBRARY_PREFIX.length)));
    return libraries.get(id);
  }

  function run(bundle: string): unknown {
    const filename = `${__dirname}/${bundle}.bundle.js`;
    const slot = { directory: CACHE_DIRECTORY, use: program, flags };
    const { script, save } = compile(filename, process.env.NODE_DISABLE_COMPILE_CACHE ? undefined : slot);
    if (save && isTypical) onceWarm(save);
    const module = { exports: {} };
    script.runInThisContext()(module, requireInBundle, filename, __dirname);
    return module.exports;
  }

  run(program);
}

/**
 * Under any flag of its own V8 refuses the bytecode of Node's built-in modules, and a program takes a third longer to start.
 * It has sized the heap by now, so these flags can go and their limits stay. Returns the other flags.
 */
function forgetHeapLimits(flags: readonly string[]): string[] {
  for (const flag of flags) {
    const name = HEAP_LIMIT_FLAG.exec(flag)?.[1];
    if (name) (require('node:v8') as typeof import('node:v8')).setFlagsFromString(`${name}=0`);
  }
  return flags.filter((flag) => !HEAP_LIMIT_FLAG.test(flag));
}

const dueAtExit = new Set<() => void>();

function onceWarm(save: () => void): void {
  dueAtExit.add(save);
  setTimeout(() => {
    dueAtExit.delete(save);
    save();
  }, SAVE_AFTER_MS).unref();
}

process.once('exit', (status) => {
  // One that failed may have stopped short of most of its code.
  if (status === 0) for (const save of dueAtExit) save();
});
