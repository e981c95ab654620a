package org.apache.hadoop.yarn.applications.distributedshell;

import java.io.*;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.server.MiniYARNCluster;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.ResourceScheduler;

/**
 * Hadoop's mini cluster, with as many nodes as its argument says. It prints a line once they have all registered. Then it
 * runs the job that each line of stdin names, and prints the milliseconds that it took.
 */
public final class MiniCluster {
  public static void main(String[] arguments) {
    int status = 0;
    try {
      serve(Integer.parseInt(arguments[0]));
    } catch (Throwable failure) {
      failure.printStackTrace();
      status = 1;
    }
    Runtime.getRuntime().halt(status);
  }

  private static void serve(int nodes) throws Exception {
    MiniYARNCluster cluster = new MiniYARNCluster("cluster", nodes, 1, 1);
    cluster.init(new YarnConfiguration());
    cluster.start();
    ResourceScheduler scheduler = cluster.getResourceManager().getResourceScheduler();
    while (scheduler.getNumClusterNodes() < nodes) Thread.sleep(1);
    System.out.println("started");

    Jobs jobs = new Jobs();
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
    for (String request; (request = requests.readLine()) != null; ) {
      long start = System.nanoTime();
      jobs.run(request.split("\t"));
      double milliseconds = (System.nanoTime() - start) / 1e6;
      // The AppMaster's exit is not timed, and must not slow whoever is timed next.
      while (scheduler.getRootQueueMetrics().getAllocatedContainers() > 0) Thread.sleep(20);
      System.out.println(milliseconds);
    }
  }
}
