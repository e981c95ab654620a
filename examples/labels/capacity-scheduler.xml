<?xml version="1.0"?>
<configuration>
  <!-- The root holds all of every partition. A queue's maximum-capacity is 100 unless it is set. -->
  <property>
    <name>yarn.scheduler.capacity.root.queues</name>
    <value>A,B,C</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.accessible-node-labels</name>
    <value>*</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.accessible-node-labels.X.capacity</name>
    <value>100</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.accessible-node-labels.Y.capacity</name>
    <value>100</value>
  </property>

  <!-- A: 40% of the default partition, all of X and half of Y. Its jobs run on X unless they name a label. -->
  <property>
    <name>yarn.scheduler.capacity.root.A.capacity</name>
    <value>40</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.A.accessible-node-labels</name>
    <value>X,Y</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.A.accessible-node-labels.X.capacity</name>
    <value>100</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.A.accessible-node-labels.Y.capacity</name>
    <value>50</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.A.default-node-label-expression</name>
    <value>X</value>
  </property>

  <!-- B: 30% of the default partition and the other half of Y. -->
  <property>
    <name>yarn.scheduler.capacity.root.B.capacity</name>
    <value>30</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.B.accessible-node-labels</name>
    <value>Y</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.B.accessible-node-labels.Y.capacity</name>
    <value>50</value>
  </property>

  <!-- C: 30% of the default partition. The blank keeps it from inheriting the root's labels. -->
  <property>
    <name>yarn.scheduler.capacity.root.C.capacity</name>
    <value>30</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.C.accessible-node-labels</name>
    <value> </value>
  </property>

  <!-- A job that names no queue goes to A. -->
  <property>
    <name>yarn.scheduler.capacity.queue-mappings</name>
    <value>u:%user:A</value>
  </property>

  <!-- The usual tenth for AppMasters would let only one or two jobs run at once on partitions this small. -->
  <property>
    <name>yarn.scheduler.capacity.maximum-am-resource-percent</name>
    <value>0.5</value>
  </property>
</configuration>
