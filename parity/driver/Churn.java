package org.apache.hadoop.yarn.server.resourcemanager;

import com.fasterxml.jackson.databind.*;
import java.io.*;
import java.lang.reflect.Field;
import java.nio.charset.StandardCharsets;
import java.util.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.yarn.api.records.*;
import org.apache.hadoop.yarn.event.Event;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.*;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.*;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.RMNode;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.*;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.NodeUpdateSchedulerEvent;
import org.apache.hadoop.yarn.util.Records;

/**
 * Hadoop's side of the scheduler benchmark. The first line of stdin is the Work of bench/scheduler/work.ts. Each later
 * one is {"fill": tasks for each application} or {"churn": allocations}, and is answered with how many were made.
 *
 * Only the scheduler runs: tasks get no tokens, and their events go nowhere. Nor is a heartbeat wasted, since only the
 * roomiest node of a label beats, and only while something waits there.
 */
public final class Churn {
  private record Application(SchedulerApplicationAttempt attempt, ResourceRequest task, List<RMContainer> unfetched) {}

  private static final class Partition {
    final List<RMNode> nodes = new ArrayList<>();
    /** A copy, so that looking for the roomiest node takes none of Hadoop's locks. */
    long[] freeMb;
    int waiting;
  }

  private record Place(Partition partition, int index, SchedulerNode node) {}

  private final Cluster cluster = new Cluster();
  private final Map<String, Partition> partitions = new LinkedHashMap<>();
  private final Map<NodeId, Place> places = new HashMap<>();
  private final Map<ApplicationAttemptId, Application> applications = new LinkedHashMap<>();
  private final List<RMContainer> running = new ArrayList<>();
  private final Random random = new Random(1);
  private final int batch;
  private int[] tasks;

  public static void main(String[] arguments) throws Exception {
    Driver.isolate();
    ObjectMapper json = new ObjectMapper();
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    Churn churn = new Churn(json.readTree(input.readLine()));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      JsonNode command = json.readTree(line);
      System.out.println(command.has("fill") ? churn.fill(command.get("fill")) : churn.churn(command.get("churn").asInt()));
    }
    System.exit(0);
  }

  private Churn(JsonNode work) throws Exception {
    batch = work.get("batch").asInt();
    // Each node that joins has every queue's share worked out again, so most queues come after the nodes.
    Configuration bare = Driver.configurationOf(work);
    bare.getValByRegex("\\.queues$").forEach((key, names) -> bare.set(key, names.split(",")[0]));
    cluster.configure(bare);
    cluster.open();
    addNodes(work);
    cluster.refresh(Driver.configurationOf(work));
    start(work);
    tasks = new int[applications.size()];
  }

  private void addNodes(JsonNode work) throws Exception {
    JsonNode labels = work.get("labels");
    for (JsonNode label : labels) {
      cluster.addLabel(label.asText(), true);
      partitions.put(label.asText(), new Partition());
    }
    JsonNode size = work.get("node");
    for (int number = 0; number < work.get("nodes").asInt(); number++) {
      String label = labels.get(number % labels.size()).asText();
      RMNode node = cluster.addNode(label, Resource.newInstance(size.get("memoryMb").asLong(), size.get("vcores").asInt()));
      Partition partition = partitions.get(label);
      places.put(node.getNodeID(), new Place(partition, partition.nodes.size(), cluster.scheduler.getNode(node.getNodeID())));
      partition.nodes.add(node);
    }
    for (Partition partition : partitions.values()) partition.freeMb = new long[partition.nodes.size()];
    places.values().forEach(Churn::noteRoom);
  }

  @SuppressWarnings("unchecked")
  private void start(JsonNode work) throws Exception {
    // The public way to this list makes a token for each container.
    Field unfetched = SchedulerApplicationAttempt.class.getDeclaredField("newlyAllocatedContainers");
    unfetched.setAccessible(true);
    for (JsonNode plan : work.get("applications")) {
      String label = plan.get("label").asText();
      var submission = Records.newRecord(ApplicationSubmissionContext.class);
      submission.setApplicationId(ApplicationId.newInstance(1, applications.size() + 1));
      submission.setQueue(plan.get("queue").asText());
      submission.setAMContainerSpec(Records.newRecord(ContainerLaunchContext.class));
      submission.setAMContainerResourceRequests(List.of(requestOf(0, work.get("masterMb"), label)));
      RMAppAttempt attempt = cluster.submit(submission, plan.get("user").asText());
      RMNode node = roomiest(partitions.get(label));
      cluster.heartbeat(node);
      noteRoom(places.get(node.getNodeID()));
      if (attempt.getAppAttemptState() != RMAppAttemptState.ALLOCATED) throw new IllegalStateException("no AppMaster for " + plan);
      cluster.startMaster(attempt);
      SchedulerApplicationAttempt scheduled = cluster.scheduler.getApplicationAttempt(attempt.getAppAttemptId());
      applications.put(attempt.getAppAttemptId(),
          new Application(scheduled, requestOf(1, plan.get("taskMb"), label), (List<RMContainer>) unfetched.get(scheduled)));
    }
  }

  /** Brings each application up to its count. Large tasks go first, so that none has to reserve a node. */
  private int fill(JsonNode counts) {
    Map<Long, List<Runnable>> asksBySize = new TreeMap<>(Comparator.reverseOrder());
    int index = 0;
    for (Application application : applications.values()) {
      int more = counts.get(index).asInt() - tasks[index];
      tasks[index++] += more;
      long size = application.task().getCapability().getMemorySize();
      asksBySize.computeIfAbsent(size, ignored -> new ArrayList<>()).add(() -> ask(application, more));
    }
    int made = 0;
    for (List<Runnable> asks : asksBySize.values()) {
      asks.forEach(Runnable::run);
      made += schedule();
    }
    return made;
  }

  private void ask(Application application, int more) {
    ResourceRequest request = ResourceRequest.clone(application.task());
    int earlier = application.attempt().getAppSchedulingInfo().getAllResourceRequests().stream()
        .mapToInt(ResourceRequest::getNumContainers).sum();
    request.setNumContainers(earlier + more);
    application.attempt().updateResourceRequests(List.of(request));
    partitions.get(request.getNodeLabelExpression()).waiting += more;
  }

  private int churn(int allocations) {
    int made = 0;
    while (made < allocations) {
      for (int count = 0; count < batch; count++) endOne();
      made += schedule();
    }
    return made;
  }

  /** Hadoop itself asks again for a container that is killed before its AppMaster has fetched it. */
  private void endOne() {
    Collections.swap(running, random.nextInt(running.size()), running.size() - 1);
    RMContainer container = running.remove(running.size() - 1);
    var status = ContainerStatus.newInstance(container.getContainerId(), ContainerState.COMPLETE, "", 0);
    cluster.scheduler.completedContainer(container, status, RMContainerEventType.KILL);
    Place place = places.get(container.getNodeId());
    place.partition().waiting++;
    noteRoom(place);
  }

  private int schedule() {
    int before = running.size();
    for (Partition partition : partitions.values()) {
      while (partition.waiting > 0 && beat(roomiest(partition))) {}
    }
    return running.size() - before;
  }

  /** False if nothing was granted. */
  private boolean beat(RMNode node) {
    int before = running.size();
    cluster.scheduler.handle(new NodeUpdateSchedulerEvent(node));
    for (Event<?> event = cluster.interceptEvent(); event != null; event = cluster.interceptEvent()) {
      if (event.getType() != RMAppAttemptEventType.CONTAINER_ALLOCATED) continue;
      List<RMContainer> granted = applications.get(((RMAppAttemptEvent) event).getApplicationAttemptId()).unfetched();
      running.addAll(granted);
      granted.clear();
    }
    Place place = places.get(node.getNodeID());
    place.partition().waiting -= running.size() - before;
    noteRoom(place);
    return running.size() > before;
  }

  /** A reserved node is of no use until what it is reserved for fits. */
  private static void noteRoom(Place place) {
    long freeMb = place.node().getUnallocatedResource().getMemorySize();
    RMContainer reserved = place.node().getReservedContainer();
    if (reserved != null) freeMb = reserved.getReservedResource().getMemorySize() <= freeMb ? Long.MAX_VALUE : 0;
    place.partition().freeMb[place.index()] = freeMb;
  }

  private static RMNode roomiest(Partition partition) {
    int best = 0;
    for (int index = 1; index < partition.freeMb.length; index++) {
      if (partition.freeMb[index] > partition.freeMb[best]) best = index;
    }
    return partition.nodes.get(best);
  }

  private static ResourceRequest requestOf(int priority, JsonNode memoryMb, String label) {
    Resource size = Resource.newInstance(memoryMb.asLong(), 1);
    return ResourceRequest.newInstance(Priority.newInstance(priority), ResourceRequest.ANY, size, 1, true, label);
  }
}
