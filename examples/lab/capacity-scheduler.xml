<?xml version="1.0"?>
<configuration>
  <!-- Jobs go to "default". Long sweeps belong in "batch". Either may use everything while the other is idle. -->
  <property>
    <name>yarn.scheduler.capacity.root.queues</name>
    <value>default,batch</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.default.capacity</name>
    <value>75</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.batch.capacity</name>
    <value>25</value>
  </property>

  <!-- One GPU each, when both queues want them. -->
  <property>
    <name>yarn.scheduler.capacity.root.accessible-node-labels.gpu.capacity</name>
    <value>100</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.default.accessible-node-labels.gpu.capacity</name>
    <value>50</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.batch.accessible-node-labels.gpu.capacity</name>
    <value>50</value>
  </property>

  <!-- Count cores and GPUs in a share, as well as memory. -->
  <property>
    <name>yarn.scheduler.capacity.resource-calculator</name>
    <value>org.apache.hadoop.yarn.util.resource.DominantResourceCalculator</value>
  </property>

  <!-- Room that falls free goes to the job that holds least, so a small job need not wait for a large one to end. -->
  <property>
    <name>yarn.scheduler.capacity.root.default.ordering-policy</name>
    <value>fair</value>
  </property>
  <property>
    <name>yarn.scheduler.capacity.root.batch.ordering-policy</name>
    <value>fair</value>
  </property>

  <!-- One person may go past the queue's guarantee, up to the whole machine. -->
  <property>
    <name>yarn.scheduler.capacity.user-limit-factor</name>
    <value>-1</value>
  </property>

  <!-- Each job has an AppMaster, which counts as one core. The usual tenth would let only two jobs run at once. -->
  <property>
    <name>yarn.scheduler.capacity.maximum-am-resource-percent</name>
    <value>0.5</value>
  </property>
</configuration>
