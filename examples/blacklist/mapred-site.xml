<?xml version="1.0"?>
<configuration>
  <!-- Under heddle.blacklist.policy=hadoop, one listed node is then enough to make a job ignore its blacklist. -->
  <property>
    <name>yarn.app.mapreduce.am.job.node-blacklisting.ignore-threshold-node-percent</name>
    <value>1</value>
  </property>
</configuration>
