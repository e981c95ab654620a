package org.apache.hadoop.yarn.applications.distributedshell;

import java.util.Arrays;
import java.util.concurrent.FutureTask;
import org.apache.hadoop.examples.WordCount;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.*;
import org.apache.hadoop.mapreduce.*;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.yarn.api.records.*;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.util.Apps;

/** Submits jobs with Hadoop's own clients, but sees their end sooner than those, which ask once a second or less. */
public final class Jobs {
  private final YarnConfiguration configuration = new YarnConfiguration();
  private final YarnClient yarn = YarnClient.createYarnClient();

  Jobs() {
    yarn.init(configuration);
    yarn.start();
  }

  /** One job from a JVM of its own, as with `yarn jar`. */
  public static void main(String[] request) {
    int status = 0;
    try {
      new Jobs().run(request);
    } catch (Throwable failure) {
      failure.printStackTrace();
      status = 1;
    }
    Runtime.getRuntime().halt(status);
  }

  void run(String[] request) throws Exception {
    switch (request[0]) {
      case "shell" -> shell(request[1], request[2]);
      case "wordcount" -> wordCount(request[1], request[2]);
      case "command" -> command(Arrays.copyOfRange(request, 1, request.length));
      default -> throw new IllegalArgumentException("There is no job " + request[0]);
    }
  }

  private void command(String[] words) throws Exception {
    Process process = new ProcessBuilder(words).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    if (process.waitFor() != 0) throw new IllegalStateException("The client failed.");
  }

  private void shell(String containers, String command) throws Exception {
    // The client puts this text after `java`, so it may begin with flags.
    Client client = new Client(configuration.get("bench.shell.master"), new YarnConfiguration(configuration));
    String jar = Client.class.getProtectionDomain().getCodeSource().getLocation().getPath();
    client.init(new String[] {
      "-jar", jar, "-master_memory", "1024", "-container_memory", "1024", "-timeout", "-1",
      "-num_containers", containers, "-shell_command", command,
    });
    FutureTask<Boolean> running = new FutureTask<>(client::run);
    new Thread(running).start();
    while (!isSubmitted(client.getAppId())) {
      // This throws whatever stopped the client.
      if (running.isDone()) running.get();
      Thread.sleep(10);
    }
    awaitSuccess(client.getAppId());
  }

  /** As the examples' WordCount.main sets it up. That one cannot be called, because it ends the JVM. */
  private void wordCount(String input, String output) throws Exception {
    Job job = Job.getInstance(configuration, "word count");
    job.setJarByClass(WordCount.class);
    job.setMapperClass(WordCount.TokenizerMapper.class);
    job.setCombinerClass(WordCount.IntSumReducer.class);
    job.setReducerClass(WordCount.IntSumReducer.class);
    job.setOutputKeyClass(Text.class);
    job.setOutputValueClass(IntWritable.class);
    FileInputFormat.addInputPath(job, new Path(input));
    FileOutputFormat.setOutputPath(job, new Path(output));
    job.submit();
    awaitSuccess(TypeConverter.toYarn(job.getJobID()).getAppId());
  }

  private boolean isSubmitted(ApplicationId id) throws Exception {
    return id != null && yarn.getApplications().stream().anyMatch(report -> report.getApplicationId().equals(id));
  }

  private void awaitSuccess(ApplicationId id) throws Exception {
    long start = System.nanoTime();
    ApplicationReport report;
    while (!Apps.isApplicationFinalState((report = yarn.getApplicationReport(id)).getYarnApplicationState())) {
      // Waiting a two-hundredth of the time so far neither hides the end nor takes the job's CPU.
      Thread.sleep(Math.max(10, (System.nanoTime() - start) / 200_000_000));
    }
    if (report.getFinalApplicationStatus() != FinalApplicationStatus.SUCCEEDED) {
      throw new IllegalStateException(id + " did not succeed: " + report.getDiagnostics());
    }
  }
}
