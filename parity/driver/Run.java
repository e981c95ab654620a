package org.apache.hadoop.yarn.server.resourcemanager;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.*;
import org.apache.hadoop.yarn.api.records.*;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.*;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.RMContainer;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.*;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.common.fica.FiCaSchedulerApp;
import org.apache.hadoop.yarn.util.Records;
import org.apache.hadoop.yarn.util.resource.DominantResourceCalculator;

/** One scenario under one order of heartbeats. parity/scenario.ts describes what goes in and what comes out. */
final class Run {
  private static final int MOST_ROUNDS = 5000;

  /** `attempt` is null if the application was refused. */
  private record Application(JsonNode plan, RMAppAttempt attempt, List<Integer> refusedAsks) {}

  private final Cluster cluster;
  private final List<String> partitions = new ArrayList<>(List.of(""));
  private final List<RMNode> nodes = new ArrayList<>();
  private final List<Application> applications = new ArrayList<>();
  private final Heartbeats heartbeats;

  Run(Cluster cluster, JsonNode scenario, int order) throws Exception {
    this.cluster = cluster;
    cluster.open();
    for (JsonNode label : scenario.get("labels")) {
      cluster.addLabel(label.get("name").asText(), label.get("exclusive").asBoolean());
      partitions.add(label.get("name").asText());
    }
    for (JsonNode node : scenario.get("nodes")) nodes.add(cluster.addNode(node.get("label").asText(), sizeOf(node)));
    heartbeats = new Heartbeats(nodes, order);
  }

  void play(JsonNode wave) {
    for (JsonNode plan : wave) submit(plan);
    do settle();
    while (startMasters());
  }

  private void submit(JsonNode plan) {
    var submission = Records.newRecord(ApplicationSubmissionContext.class);
    submission.setApplicationId(ApplicationId.newInstance(1, applications.size() + 1));
    submission.setQueue(plan.get("queue").asText());
    submission.setNodeLabelExpression(plan.path("label").textValue());
    if (plan.has("priority")) submission.setPriority(Priority.newInstance(plan.get("priority").asInt()));
    submission.setAMContainerSpec(Records.newRecord(ContainerLaunchContext.class));
    submission.setAMContainerResourceRequests(List.of(requestOf(plan.get("master"), 0, 1)));
    applications.add(new Application(plan, cluster.submit(submission, plan.get("user").asText()), new ArrayList<>()));
  }

  /** Each AppMaster that has got its container asks for all its tasks. False if there is none. */
  private boolean startMasters() {
    boolean started = false;
    for (Application application : applications) {
      RMAppAttempt attempt = application.attempt();
      if (attempt == null || attempt.getAppAttemptState() != RMAppAttemptState.ALLOCATED) continue;
      started = true;
      cluster.startMaster(attempt);
      JsonNode asks = application.plan().get("asks");
      for (int place = 0; place < asks.size(); place++) {
        ResourceRequest request = requestOf(asks.get(place), place + 1, asks.get(place).get("count").asInt());
        if (!cluster.ask(attempt, request)) application.refusedAsks().add(place);
      }
    }
    return started;
  }

  private void settle() {
    int quietRounds = 0;
    for (int round = 0; quietRounds < heartbeats.quietRounds(); round++) {
      if (round == MOST_ROUNDS) throw new IllegalStateException("the scheduler does not settle");
      int before = containerCount();
      for (RMNode node : heartbeats.nextRound()) cluster.heartbeat(node);
      quietRounds = containerCount() == before ? quietRounds + 1 : 0;
    }
  }

  private int containerCount() {
    return cluster.scheduler.getAllNodes().stream().mapToInt(node -> node.getNumContainers()).sum();
  }

  Map<String, List<Long>> shares() {
    Map<String, List<Long>> shares = new TreeMap<>();
    boolean countsCores = cluster.scheduler.getResourceCalculator() instanceof DominantResourceCalculator;
    for (CSQueue queue : cluster.scheduler.getCapacitySchedulerQueueManager().getQueues().values()) {
      Set<String> accessible = queue.getAccessibleNodeLabels();
      for (String label : partitions) {
        if (queue.getParent() == null) continue;
        if (!label.isEmpty() && !accessible.contains("*") && !accessible.contains(label)) continue;
        Resource least = queue.getEffectiveCapacity(label);
        Resource most = queue.getEffectiveMaxCapacity(label);
        List<Long> share = new ArrayList<>(List.of(least.getMemorySize(), most.getMemorySize()));
        if (countsCores) share.addAll(List.of((long) least.getVirtualCores(), (long) most.getVirtualCores()));
        shares.put(queue.getQueuePath() + "@" + label, share);
      }
    }
    return shares;
  }

  List<Map<String, Object>> outcome() {
    List<Map<String, Object>> outcome = new ArrayList<>();
    for (Application application : applications) {
      int[] containers = new int[partitions.size()];
      String state = "refused";
      if (application.attempt() != null) {
        FiCaSchedulerApp scheduled = cluster.scheduler.getApplicationAttempt(application.attempt().getAppAttemptId());
        state = ((AbstractLeafQueue) scheduled.getQueue()).getApplications().contains(scheduled) ? "active" : "waiting";
        for (RMContainer container : scheduled.getLiveContainers()) {
          containers[partitions.indexOf(cluster.scheduler.getNode(container.getAllocatedNode()).getPartition())]++;
        }
      }
      outcome.add(Map.of("state", state, "refusedAsks", application.refusedAsks(), "containers", containers));
    }
    return outcome;
  }

  private static ResourceRequest requestOf(JsonNode ask, int priority, int count) {
    return ResourceRequest.newInstance(
        Priority.newInstance(priority), ResourceRequest.ANY, sizeOf(ask), count, true, ask.path("label").textValue());
  }

  private static Resource sizeOf(JsonNode size) {
    return Resource.newInstance(size.get("memoryMb").asLong(), size.get("vcores").asInt());
  }
}
