<?xml version="1.0"?>
<configuration>
  <property>
    <name>yarn.scheduler.capacity.root.queues</name>
    <value>etl,reports</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.etl.capacity</name>
    <value>60</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.reports.capacity</name>
    <value>40</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.maximum-am-resource-percent</name>
    <value>0.25</value>
  </property>

  <!-- One account runs all of etl, and may use whatever is idle. -->
  <property>
    <name>yarn.scheduler.capacity.root.etl.user-limit-factor</name>
    <value>2</value>
  </property>
</configuration>
