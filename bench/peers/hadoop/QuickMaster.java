package org.apache.hadoop.yarn.applications.distributedshell;

import java.io.IOException;
import java.lang.reflect.Field;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.client.api.async.AMRMClientAsync;

/** The distributed shell's AppMaster with a heartbeat that can be set. Hadoop's is fixed at a second. */
public final class QuickMaster extends ApplicationMaster {
  public static void main(String[] arguments) {
    boolean succeeded = false;
    try {
      QuickMaster master = new QuickMaster();
      master.init(arguments);
      master.run();
      succeeded = master.finish();
      master.cleanup();
    } catch (Exception failure) {
      failure.printStackTrace();
    }
    System.exit(succeeded ? 0 : 2);
  }

  /** The only hook between the making of the client and its first heartbeat. There is no timeline server to start. */
  @Override
  void startTimelineClient(Configuration configuration) throws IOException {
    try {
      Field client = ApplicationMaster.class.getDeclaredField("amRMClient");
      client.setAccessible(true);
      ((AMRMClientAsync<?>) client.get(this)).setHeartbeatInterval(configuration.getInt("bench.shell.heartbeat-ms", 1000));
    } catch (ReflectiveOperationException cause) {
      throw new IOException(cause);
    }
  }
}
