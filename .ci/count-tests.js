// Sums vitest's JSON reports. A suite or file that could not run counts as a failure, as does a skipped test.
import { existsSync, readFileSync } from 'node:fs';
import { basename } from 'node:path';

let passed = 0;
let failed = 0;
for (const path of process.argv.slice(2)) {
  const files = existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')).testResults : [];
  if (files.length === 0) {
    console.error(`The ${basename(path, '.json')} suite did not run.`);
    failed += 1;
  }
  for (const { status, assertionResults: tests } of files) {
    const good = tests.filter((test) => test.status === 'passed').length;
    passed += good;
    failed += Math.max(tests.length - good, status === 'passed' ? 0 : 1);
  }
}
console.log(`${passed} passed, ${failed} failed`);
process.exitCode = failed > 0 ? 1 : 0;
