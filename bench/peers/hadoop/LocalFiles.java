package org.apache.hadoop.yarn.applications.distributedshell;

import java.io.IOException;
import java.net.URISyntaxException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFileAttributes;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.*;
import org.apache.hadoop.fs.permission.FsPermission;

/**
 * Stands in for libhadoop.so, which an installed Hadoop has and Maven's jars lack. Without it, Hadoop starts a `chmod` or
 * an `ls` for each file's permissions, and would be slower here than it really is.
 */
public final class LocalFiles extends RawLocalFileSystem {
  @Override
  public void setPermission(Path path, FsPermission permission) throws IOException {
    Files.setAttribute(pathToFile(path).toPath(), "unix:mode", (int) permission.toShort());
  }

  @Override
  public FileStatus getFileStatus(Path path) throws IOException {
    FileStatus status = super.getFileStatus(path);
    java.nio.file.Path file = pathToFile(path).toPath();
    PosixFileAttributes owners = Files.readAttributes(file, PosixFileAttributes.class);
    FsPermission permission = new FsPermission((short) ((int) Files.getAttribute(file, "unix:mode") & 01777));
    return new FileStatus(
        status.getLen(), status.isDirectory(), 1, status.getBlockSize(), status.getModificationTime(),
        status.getAccessTime(), permission, owners.owner().getName(), owners.group().getName(), status.getPath());
  }

  public static final class ForFileSystem extends LocalFileSystem {
    public ForFileSystem() {
      super(new LocalFiles());
    }
  }

  public static final class ForFileContext extends DelegateToFileSystem {
    public ForFileContext(URI uri, Configuration configuration) throws IOException, URISyntaxException {
      super(FsConstants.LOCAL_FS_URI, new LocalFiles(), configuration, "file", false);
    }
  }
}
