// In Hadoop's package, because the parts of a ResourceManager can be put together only from there.
package org.apache.hadoop.yarn.server.resourcemanager;

import java.io.IOException;
import java.util.*;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.net.NodeBase;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.LocalConfigurationProvider;
import org.apache.hadoop.yarn.api.protocolrecords.*;
import org.apache.hadoop.yarn.api.records.*;
import org.apache.hadoop.yarn.event.*;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.server.resourcemanager.ahs.RMApplicationHistoryWriter;
import org.apache.hadoop.yarn.server.resourcemanager.metrics.NoOpSystemMetricPublisher;
import org.apache.hadoop.yarn.server.resourcemanager.nodelabels.RMNodeLabelsManager;
import org.apache.hadoop.yarn.server.resourcemanager.recovery.NullRMStateStore;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.*;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.*;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.attempt.event.RMAppAttemptRegistrationEvent;
import org.apache.hadoop.yarn.server.resourcemanager.rmapp.monitor.RMAppLifetimeMonitor;
import org.apache.hadoop.yarn.server.resourcemanager.rmcontainer.ContainerAllocationExpirer;
import org.apache.hadoop.yarn.server.resourcemanager.rmnode.*;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.QueueMetrics;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.capacity.CapacityScheduler;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.constraint.*;
import org.apache.hadoop.yarn.server.resourcemanager.scheduler.event.*;
import org.apache.hadoop.yarn.server.resourcemanager.security.*;
import org.apache.hadoop.yarn.server.security.ApplicationACLsManager;
import org.apache.hadoop.yarn.util.Records;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;

/**
 * Hadoop's own scheduler, applications and attempts, with their events delivered on the caller's thread.
 * No service is started, so there is no socket and no store.
 */
final class Cluster implements AutoCloseable {
  final CapacityScheduler scheduler = new CapacityScheduler();
  private final RMContextImpl context = new RMContextImpl();
  private final Queue<Event<?>> events = new ArrayDeque<>();
  private final RMNodeLabelsManager labels = new RMNodeLabelsManager() {
    @Override protected void initNodeLabelStore(Configuration ignored) {}
    @Override protected void initDispatcher(Configuration ignored) {}
  };
  /** What answers the calls of AppMasters, behind the RPC server. */
  private final DefaultAMSProcessor masterCalls = new DefaultAMSProcessor();
  private RMAppManager submissions;

  /** Throws if Hadoop refuses the configuration. */
  void configure(Configuration configuration) {
    ResourceUtils.resetResourceTypes(configuration);
    context.setYarnConfiguration(configuration);
    context.setConfigurationProvider(new LocalConfigurationProvider());
    context.setDispatcher(new Dispatcher() {
      @Override public EventHandler<Event> getEventHandler() { return events::add; }
      @Override public void register(Class<? extends Enum> type, EventHandler handler) {}
    });
    labels.setRMContext(context);
    labels.init(configuration);
    context.setNodeLabelManager(labels);
    context.setScheduler(scheduler);
    scheduler.setConf(configuration);
    scheduler.setRMContext(context);
    scheduler.init(configuration);
  }

  /** Adds what applications need beyond the scheduler. */
  void open() {
    Configuration configuration = context.getYarnConfiguration();
    Dispatcher dispatcher = context.getDispatcher();
    context.setStateStore(new NullRMStateStore() {
      @Override public void storeNewApplication(RMApp application) {
        events.add(new RMAppEvent(application.getApplicationId(), RMAppEventType.APP_NEW_SAVED));
      }
      @Override public void storeNewApplicationAttempt(RMAppAttempt attempt) {
        events.add(new RMAppAttemptEvent(attempt.getAppAttemptId(), RMAppAttemptEventType.ATTEMPT_NEW_SAVED));
      }
      @Override protected EventHandler getRMStateStoreEventHandler() { return ignored -> {}; }
    });
    context.setContainerAllocationExpirer(new ContainerAllocationExpirer(dispatcher));
    context.setAMLivelinessMonitor(new AMLivelinessMonitor(dispatcher));
    context.setRMAppLifetimeMonitor(new RMAppLifetimeMonitor(context));
    context.setRMApplicationHistoryWriter(new RMApplicationHistoryWriter());
    context.setSystemMetricsPublisher(new NoOpSystemMetricPublisher());
    context.setAllocationTagsManager(new AllocationTagsManager(context));
    context.setPlacementConstraintManager(new MemoryPlacementConstraintManager());
    context.setContainerTokenSecretManager(new RMContainerTokenSecretManager(configuration));
    context.getContainerTokenSecretManager().rollMasterKey();
    context.setNMTokenSecretManager(new NMTokenSecretManagerInRM(configuration));
    context.getNMTokenSecretManager().rollMasterKey();
    context.setClientToAMTokenSecretManager(new ClientToAMTokenSecretManagerInRM());
    context.setApplicationMasterService(new ApplicationMasterService(context, scheduler));
    submissions = new RMAppManager(context, scheduler, context.getApplicationMasterService(),
        new ApplicationACLsManager(configuration), configuration);
    masterCalls.init(context, null);
  }

  void refresh(Configuration configuration) throws IOException {
    scheduler.reinitialize(configuration, context);
  }

  void addLabel(String name, boolean exclusive) throws Exception {
    labels.addToCluserNodeLabels(List.of(NodeLabel.newInstance(name, exclusive)));
  }

  RMNode addNode(String label, Resource size) throws Exception {
    // An address needs no look-up. Nothing connects to it.
    int number = context.getRMNodes().size() + 1;
    String host = "127.0." + number / 256 + "." + number % 256;
    NodeId id = NodeId.newInstance(host, 8041);
    if (!label.isEmpty()) labels.replaceLabelsOnNode(Map.of(id, Set.of(label)));
    RMNode node = new RMNodeImpl(id, context, host, 8041, 8042, new NodeBase(host, "/default-rack"), size, "") {
      @Override public NodeState getState() { return NodeState.RUNNING; }
    };
    context.getRMNodes().put(id, node);
    deliver(new NodeAddedSchedulerEvent(node));
    return node;
  }

  void heartbeat(RMNode node) {
    deliver(new NodeUpdateSchedulerEvent(node));
  }

  /** Null if the application is refused. */
  RMAppAttempt submit(ApplicationSubmissionContext submission, String user) {
    try {
      long time = submission.getApplicationId().getId();
      submissions.submitApplication(submission, time, UserGroupInformation.createRemoteUser(user));
    } catch (YarnException refusal) {
      return null;
    }
    deliverAll();
    return context.getRMApps().get(submission.getApplicationId()).getCurrentAppAttempt();
  }

  void startMaster(RMAppAttempt attempt) {
    deliver(new RMAppAttemptEvent(attempt.getAppAttemptId(), RMAppAttemptEventType.LAUNCHED));
    deliver(new RMAppAttemptRegistrationEvent(attempt.getAppAttemptId(), "", 0, ""));
  }

  /** False if the request is refused. */
  boolean ask(RMAppAttempt attempt, ResourceRequest request) {
    AllocateRequest call = AllocateRequest.newInstance(0, 0, List.of(request), List.of(), null);
    try {
      masterCalls.allocate(attempt.getAppAttemptId(), call, Records.newRecord(AllocateResponse.class));
      return true;
    } catch (YarnException refusal) {
      return false;
    } finally {
      deliverAll();
    }
  }

  /** For a caller that drives the scheduler itself: the next event that it has sent, which nothing else then gets. */
  Event<?> interceptEvent() {
    return events.poll();
  }

  private void deliver(Event<?> event) {
    events.add(event);
    deliverAll();
  }

  /** Events for NodeManagers and for the AppMaster launcher are dropped: no process runs. */
  private void deliverAll() {
    for (Event<?> next = events.poll(); next != null; next = events.poll()) {
      if (next instanceof SchedulerEvent event) scheduler.handle(event);
      if (next instanceof RMAppEvent event) context.getRMApps().get(event.getApplicationId()).handle(event);
      if (next instanceof RMAppAttemptEvent event) {
        ApplicationAttemptId id = event.getApplicationAttemptId();
        context.getRMApps().get(id.getApplicationId()).getRMAppAttempt(id).handle(event);
      }
    }
  }

  /** Hadoop keeps its queues' metrics in statics, which would carry over to the next cluster. */
  @Override public void close() {
    scheduler.stop();
    QueueMetrics.clearQueueMetrics();
    DefaultMetricsSystem.shutdown();
  }
}
