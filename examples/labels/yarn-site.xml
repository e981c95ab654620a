<?xml version="1.0"?>
<configuration>
  <!--
    With preemption off, a queue gets its guarantee back only as others' containers end.
    To turn it on, change this to true and run `heddle rmadmin -refreshQueues`.
  -->
  <property>
    <name>yarn.resourcemanager.scheduler.monitor.enable</name>
    <value>false</value>
  </property>

  <!-- Quick enough to watch. The defaults are a round every 3 s, and a kill 15 s after the warning. -->
  <property>
    <name>yarn.resourcemanager.monitor.capacity.preemption.monitoring_interval</name>
    <value>500</value>
  </property>
  <property>
    <name>yarn.resourcemanager.monitor.capacity.preemption.max_wait_before_kill</name>
    <value>1000</value>
  </property>
</configuration>
