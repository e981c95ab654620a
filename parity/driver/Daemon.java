package org.apache.hadoop.yarn.server.resourcemanager;

import org.apache.hadoop.service.Service;
import org.apache.hadoop.util.GenericOptionsParser;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.nodemanager.NodeManager;
import org.apache.log4j.*;

/**
 * A real `resourcemanager` or `nodemanager`, with -D options before the name. Each needs its own process, because Guice
 * keeps one web app in a static field. It prints one line once it has started, and ends with its containers when stdin does.
 */
public final class Daemon {
  public static void main(String[] arguments) {
    int status = 0;
    try {
      BasicConfigurator.configure(new ConsoleAppender(new SimpleLayout(), ConsoleAppender.SYSTEM_ERR));
      Logger.getRootLogger().setLevel(Level.WARN);
      YarnConfiguration configuration = new YarnConfiguration();
      String name = new GenericOptionsParser(configuration, arguments).getRemainingArgs()[0];
      Service daemon = name.equals("nodemanager") ? new NodeManager() : new ResourceManager();
      daemon.init(configuration);
      daemon.start();
      System.out.println("started");
      System.in.readAllBytes();
    } catch (Throwable failure) {
      failure.printStackTrace();
      status = 1;
    }
    ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly);
    Runtime.getRuntime().halt(status);
  }
}
