<?xml version="1.0" encoding="UTF-8"?>
<!-- Settings for a laptop or a few machines. -->
<configuration>
  <!-- Containers may be small, or as large as a node. -->
  <property>
    <name>yarn.scheduler.minimum-allocation-mb</name>
    <value>32</value>
  </property>
  <property>
    <name>yarn.scheduler.maximum-allocation-mb</name>
    <value>16777216</value>
  </property>
  <property>
    <name>yarn.scheduler.maximum-allocation-vcores</name>
    <value>4096</value>
  </property>
  <property>
    <name>yarn.resource-types</name>
    <value>yarn.io/gpu</value>
  </property>

  <!-- Let small jobs pass one that waits for a GPU or a whole node. -->
  <property>
    <name>heddle.scheduler.head-of-line-blocking</name>
    <value>false</value>
  </property>
  <property>
    <name>yarn.cluster.max-application-priority</name>
    <value>100</value>
  </property>

  <!-- Notice a lost node or master within a minute. -->
  <property>
    <name>yarn.nm.liveness-monitor.expiry-interval-ms</name>
    <value>45000</value>
  </property>
  <property>
    <name>yarn.am.liveness-monitor.expiry-interval-ms</name>
    <value>60000</value>
  </property>

  <!-- Take lent capacity back within seconds. -->
  <property>
    <name>yarn.resourcemanager.scheduler.monitor.enable</name>
    <value>true</value>
  </property>
  <property>
    <name>yarn.resourcemanager.monitor.capacity.preemption.monitoring_interval</name>
    <value>1000</value>
  </property>
  <property>
    <name>yarn.resourcemanager.monitor.capacity.preemption.max_wait_before_kill</name>
    <value>5000</value>
  </property>
  <property>
    <name>yarn.resourcemanager.monitor.capacity.preemption.total_preemption_per_round</name>
    <value>1</value>
  </property>
  <property>
    <name>yarn.resourcemanager.monitor.capacity.preemption.natural_termination_factor</name>
    <value>1</value>
  </property>
</configuration>
