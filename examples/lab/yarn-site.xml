<?xml version="1.0"?>
<configuration>
  <!-- Small jobs get small containers. -->
  <property>
    <name>yarn.scheduler.minimum-allocation-mb</name>
    <value>256</value>
  </property>

  <!-- AppMasters stay on the workstation, so they take nothing from the GPU machine. -->
  <property>
    <name>yarn.resourcemanager.node-labels.am.default-node-label-expression</name>
    <value>!gpu</value>
  </property>

  <!-- A queue takes its guarantee back from the other, after 30 s in which short tasks can finish. They run again later. -->
  <property>
    <name>yarn.resourcemanager.scheduler.monitor.enable</name>
    <value>true</value>
  </property>
  <property>
    <name>yarn.resourcemanager.monitor.capacity.preemption.max_wait_before_kill</name>
    <value>30000</value>
  </property>
</configuration>
