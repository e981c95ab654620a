// Someone who has Node.js and git, but no root, no compiler and no checkout, and whose home has a space in its path.
import { execFile, execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';

const NOBODY = 65534;
/** What node-gyp would need, under any prefix or version. */
const BUILD_TOOL = /(^|-)(cc|c\+\+|gcc|g\+\+|clang(\+\+)?|g?make|ld|as|python[\d.]*)(-[\d.]+)?$/;

export class Stranger {
  home = realpathSync(mkdtempSync(join(tmpdir(), 'heddle stranger ')));
  #account = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  #environment = {
    HOME: this.home,
    PATH: this.#linkTools(),
    ...registrySettings(),
    npm_config_audit: 'false',
    npm_config_fund: 'false',
    npm_config_update_notifier: 'false',
  };

  constructor() {
    this.own(this.home);
  }

  #linkTools() {
    const bin = join(this.home, 'bin');
    mkdirSync(bin);
    const folders = [dirname(process.execPath), '/usr/bin', '/bin', ...process.env.PATH.split(delimiter)];
    const linked = new Set();
    for (const folder of folders.filter((path) => existsSync(path) && !path.includes('node_modules'))) {
      for (const name of readdirSync(folder).filter((tool) => !BUILD_TOOL.test(tool) && !linked.has(tool))) {
        symlinkSync(join(folder, name), join(bin, name));
        linked.add(name);
      }
    }
    return bin;
  }

  own(path) {
    if (this.#account.uid) execFileSync('chown', ['-hR', `${NOBODY}:${NOBODY}`, path]);
  }

  /** Copies the checkout as it is, without what git ignores. */
  copySource(name) {
    const folder = join(this.home, name);
    const files = execFileSync('git', ['ls-files', '-zco', '--exclude-standard'], { encoding: 'utf8' }).split('\0');
    for (const file of files.filter((path) => existsSync(path))) cpSync(file, join(folder, file));
    return folder;
  }

  /** Runs shell text that must succeed. Resolves to `{ stdout, stderr }`. */
  run(script, { cwd = this.home, env } = {}) {
    const options = { ...this.#account, cwd, env: { ...this.#environment, ...env }, maxBuffer: 2 ** 26 };
    return new Promise((resolve, reject) => {
      execFile('/bin/bash', ['-ec', script], options, (error, stdout, stderr) =>
        error ? reject(new Error(`${error.message}\n${stdout}`)) : resolve({ stdout, stderr }),
      );
    });
  }

  remove() {
    rmSync(this.home, { recursive: true, force: true });
  }
}

/** However this machine reaches its registry. */
function registrySettings() {
  const proxies = Object.entries(process.env).filter(([name]) => /^(https?|no)_proxy$/i.test(name));
  const registry = execFileSync('npm', ['config', 'get', 'registry'], { encoding: 'utf8' }).trim();
  return { ...Object.fromEntries(proxies), npm_config_registry: registry };
}
