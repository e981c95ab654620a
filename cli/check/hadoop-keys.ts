// Names that Hadoop knows. One that Heddle does not declare is reported as ignored, and not as a mistake.

function named(prefix: string, names: string): string[] {
  return names
    .trim()
    .split(/\s+/)
    .map((name) => prefix + name);
}

/** A name that ends in a dot stands for a whole family. */
const NAMES = [
  ...named('', 'dfs. fs. ha. hadoop. io. ipc. mapred. mapreduce. net. nfs. spark. ssl. tez.'),
  ...named(
    'yarn.',
    `acl.reservation-enable am.blacklisting. app.attempt. app.container. app.mapreduce.
    application.classpath apps.cache. authorization-provider client. dispatcher. fail-fast federation. http.policy
    intermediate-data-encryption. ipc. is.minicluster log-aggregation-enable log-aggregation-status. log-aggregation.
    log.server.url log.server.web-service.url minicluster. node-attribute. node-labels.enabled
    node-labels.configuration-type node-labels.exclusive-enforced-partitions node-labels.fs-store.
    node-labels.manager-class registry. resource-types resource-types. rm. router. security. service. sharedcache.
    system-metrics-publisher.enabled timeline-service. tracking. web-proxy. webapp. workflow-id.`,
  ),
  ...named(
    'yarn.scheduler.',
    `configuration. fair. include-port-in-node-name increment-allocation-mb increment-allocation-vcores
    queue-placement-rules skip.node.multiplier`,
  ),
  ...named(
    'yarn.scheduler.capacity.',
    `application.fail-fast auto-queue-creation-v2. lazy-preemption-enabled mapping-rule-json mapping-rule-json-file
    multi-node-placement-enabled multi-node-sorting. node-locality-delay ordering-policy.priority-utilization.
    per-node-heartbeat.maximum-container-assignments per-node-heartbeat.maximum-offswitch-assignments
    per-node-heartbeat.multiple-assignments-enabled queue.auto.refresh. rack-locality-additional-delay
    rack-locality-full-reset reservations-continue-look-all-nodes schedule-asynchronously. user-metrics.enable
    workflow-priority-mappings workflow-priority-mappings-override.enable`,
  ),
  ...named(
    'yarn.resourcemanager.',
    `activities-manager. admin.address admin.client. am-rm-tokens. am-scheduling. amlauncher. application-https.
    application-master-service. application-tag-based-placement. application-timeouts. application.
    auto-update.containers client.thread-count cluster-id configuration. connect.max-wait.ms connect.retry-interval.ms
    container-tokens. container.liveness-monitor. decommissioning-nodes-watcher. delayed. delegation-token-renewer.
    delegation-token. delegation. display.per-user-apps enable-node-untracked-without-include-path epoch epoch.range
    fail-fast fs.state-store. ha. history-writer. keytab leveldb-state-store. max-log-aggregation-diagnostics-in-memory
    metrics. monitor.capacity. nm-container-queuing. nm-tokens. node-ip-cache. node-labels. node-removal-untracked.
    nodemanager-connect-retries nodemanager-graceful-decommission-timeout-secs nodemanager.minimum.version nodemanagers.
    nodes.exclude-path nodes.include-path opportunistic-container-allocation. opportunistic. placement-constraints.
    principal proxy-user-privileges.enabled proxy. proxyuser. recovery.enabled reservation-system. resource-profiles.
    resource-tracker. scheduler.address scheduler.class scheduler.client. scheduler.monitor.enable
    scheduler.monitor.policies state-store.max-completed-applications store.class submission-preprocessor.
    system-metrics-publisher. webapp. work-preserving-recovery.enabled zk-acl zk-address zk-appid-node. zk-auth
    zk-client-ssl. zk-delegation-token-node. zk-max-znode-size.bytes zk-num-retries zk-retry-interval-ms zk-state-store.
    zk-timeout-ms`,
  ),
  ...named(
    'yarn.nodemanager.',
    `admin-env admin-env. amrmproxy. aux-services aux-services. collector-service. container-diagnostics-maximum-size
    container-executor. container-localizer. container-log-monitor. container-manager. container-metrics.
    container-monitor. container-retry-minimum-interval-ms container-state-transition-listener. container.stderr.
    containers-launcher.class default-container-executor. delete.thread-count disk-validator dispatcher. distributed-scheduling.
    elastic-memory-control. emit-container-events health-checker. keytab linux-container-executor. local-cache.
    localizer. log-aggregation. log-container-debug-info-on-error. log-container-debug-info. log.deletion-threads-count
    log.trigger. logaggregation. node-attributes. node-labels. numa-awareness. opportunistic-containers-max-queue-length
    opportunistic-containers-queue-policy opportunistic-containers-use-pause-for-preemption pluggable-device-framework.
    principal process-kill-wait.ms recovery.compaction-interval-secs recovery.enabled
    remote-app-log-dir remote-app-log-dir-include-older remote-app-log-dir-suffix remote-app-log-dir. resource-monitor.
    resource-plugins resource-plugins. resource.count-logical-processors-as-cores resource.detect-hardware-capabilities
    resource.memory. resource.pcores-vcores-multiplier resource.percentage-physical-cpu-limit
    resource.system-reserved-memory-mb resourcemanager. runtime.linux. vmem-check-enabled vmem-pmem-ratio webapp.
    windows-container. windows-secure-container-executor.`,
  ),
];

/** Those that follow a queue's path. */
const QUEUE_NAMES = named(
  '',
  `acl_administer_reservations acl_application_max_priority acl_list_reservations
  acl_submit_reservations auto-create-child-queue. auto-queue-creation-v2. average-capacity
  instantaneous-max-capacity intra-queue-preemption.disable_preemption leaf-queue-template. multi-node-sorting.
  ordering-policy.exclusive-enforced-partitions reservable reservation-agent reservation-enforcement-window
  reservation-move-on-expiry reservation-planner reservation-policy reservation-window show-reservations-as-queues`,
);

function vocabulary(entries: readonly string[]) {
  const families = entries.filter((entry) => entry.endsWith('.'));
  return {
    names: entries.filter((entry) => !entry.endsWith('.')),
    inFamily: (name: string) => families.some((family) => name.startsWith(family)),
  };
}

export const hadoopKeys = vocabulary(NAMES);
export const hadoopQueueKeys = vocabulary(QUEUE_NAMES);
