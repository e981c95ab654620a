// Builds archives from entries such as { name, content, mode }, { name, symlink } and { name, hardLink }.
import { buffer } from 'node:stream/consumers';
import { pack } from 'tar-stream';
import { ZipFile } from 'yazl';

export function tarOf(entries) {
  const tar = pack();
  for (const { content = '', symlink, hardLink, ...header } of entries) {
    const type =
      header.type ?? (symlink ? 'symlink' : hardLink ? 'link' : header.name.endsWith('/') ? 'directory' : 'file');
    tar.entry({ ...header, type, linkname: symlink ?? hardLink }, content);
  }
  tar.finalize();
  return buffer(tar);
}

export function zipOf(entries) {
  const zip = new ZipFile();
  for (const { name, content = '', mode = 0o644, symlink, compress = true } of entries) {
    if (name.endsWith('/')) zip.addEmptyDirectory(name);
    else zip.addBuffer(Buffer.from(symlink ?? content), name, { mode: symlink ? 0o120777 : 0o100000 | mode, compress });
  }
  zip.end();
  return buffer(zip.outputStream);
}
