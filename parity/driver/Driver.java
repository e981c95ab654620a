package org.apache.hadoop.yarn.server.resourcemanager;

import com.fasterxml.jackson.databind.*;
import java.io.*;
import java.nio.charset.StandardCharsets;
import java.util.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.security.*;
import org.apache.log4j.*;

/** Reads one scenario from each line of stdin, and prints Hadoop's answer to it. The arguments are the orders. */
public final class Driver {
  /** Silences Hadoop, and keeps it away from this machine. */
  static void isolate() {
    // Hadoop's timers would keep a driver that has failed alive.
    Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> {
      failure.printStackTrace();
      System.exit(1);
    });
    Logger.getRootLogger().setLevel(Level.OFF);
    DefaultMetricsSystem.setMiniClusterMode(true);
    // Otherwise Hadoop asks this machine for the groups of the scenario's users.
    Configuration users = new Configuration();
    users.set("hadoop.security.group.mapping", NullGroupsMapping.class.getName());
    UserGroupInformation.setConfiguration(users);
  }

  public static void main(String[] arguments) throws Exception {
    isolate();
    ObjectMapper json = new ObjectMapper().enable(SerializationFeature.ORDER_MAP_ENTRIES_BY_KEYS);
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      System.out.println(json.writeValueAsString(answer(json.readTree(line), arguments)));
    }
    System.exit(0);
  }

  private static Map<String, Object> answer(JsonNode scenario, String[] orders) throws Exception {
    Map<String, List<Long>> shares = null;
    List<Object> outcomes = new ArrayList<>();
    for (String order : orders) {
      try (Cluster cluster = new Cluster()) {
        try {
          cluster.configure(configurationOf(scenario));
        } catch (RuntimeException refusal) {
          Throwable cause = refusal;
          while (cause.getCause() != null) cause = cause.getCause();
          return Map.of("refusal", cause.toString(), "shares", Map.of(), "outcomes", List.of());
        }
        Run run = new Run(cluster, scenario, Integer.parseInt(order));
        shares = run.shares();
        for (JsonNode wave : scenario.get("waves")) run.play(wave);
        outcomes.add(run.outcome());
      }
    }
    return Map.of("shares", shares, "outcomes", outcomes);
  }

  /** Without Hadoop's files of defaults, which take longer to parse than a scenario takes to run. The code has the same defaults. */
  static Configuration configurationOf(JsonNode scenario) {
    Configuration configuration = new Configuration(false);
    configuration.setBoolean("yarn.node-labels.enabled", true);
    scenario.get("settings").fields().forEachRemaining(entry -> configuration.set(entry.getKey(), entry.getValue().asText()));
    return configuration;
  }
}
