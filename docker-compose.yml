# The cluster of examples/labels, with each daemon in a container of its own. See docs/reference/clusters.md.
# `--profile blacklist` adds a second cluster, that of examples/blacklist.
# `--profile storage` adds that of examples/storage, with SSDs small enough to fill.
# `--profile ha` adds two ResourceManagers on etcd, with two nodes.
# The daemons do without TLS, since their network is private and their ports are published on loopback only.
name: heddle

x-daemon: &daemon
  image: heddle:local
  # Reaps the processes that containers leave behind.
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  healthcheck:
    # The image has no curl, and bash starts much faster than Node.
    test:
      - CMD
      - bash
      - -c
      - >-
        exec 3<>/dev/tcp/127.0.0.1/$${HEALTH_PORT:-8042} &&
        printf 'GET /health HTTP/1.0\r\n\r\n' >&3 &&
        grep -q '^HTTP/1.1 200' <&3
    # Docker spends more on each check than an idle daemon uses between them.
    interval: 5s
    timeout: 5s
    retries: 5
    start_period: 60s

x-node: &node
  <<: *daemon
  # The resourcemanager service builds the image.
  pull_policy: never
  depends_on:
    resourcemanager: { condition: service_healthy }
  command:
    - sh
    - -c
    - >-
      exec heddle nodemanager
      -D heddle.nodemanager.name=$$NODE
      -D heddle.nodemanager.token-file=/var/lib/heddle-join/node.token
      -D heddle.faults.enabled=true
      -D yarn.resourcemanager.hostname=$${RESOURCEMANAGER:-resourcemanager}
      -D yarn.nodemanager.bind-host=0.0.0.0
      -D heddle.security.allow-plaintext=true
      -D yarn.nodemanager.hostname=$$NODE
      -D yarn.nodemanager.address=$$NODE:8041
      -D yarn.nodemanager.webapp.address=$$NODE:8042
      -D yarn.nodemanager.node-labels.provider.configured-node-partition=$$LABEL
      -D yarn.nodemanager.resource.memory-mb=$${MEMORY_MB:-10240}
      -D yarn.nodemanager.resource.cpu-vcores=$${VCORES:-10}
      -D "yarn.nodemanager.local-dirs=$${SSD_LOCAL-[SSD]/mnt/ssd1/local},[DISK]/mnt/disk1/local"
      -D "yarn.nodemanager.log-dirs=$${SSD_LOGS-[SSD]/mnt/ssd1/logs},[DISK]/mnt/disk1/logs"
      -D yarn.nodemanager.recovery.dir=/mnt/disk1/state

x-blacklist-environment: &blacklist-environment { RESOURCEMANAGER: blacklist, LABEL: "", MEMORY_MB: 4096, VCORES: 4 }

x-blacklist-node: &blacklist-node
  <<: *node
  profiles: [blacklist]
  depends_on:
    blacklist: { condition: service_healthy }

x-storage-environment: &storage-environment { RESOURCEMANAGER: storage, LABEL: "", MEMORY_MB: 4096, VCORES: 4 }

x-disk-environment: &disk-environment { <<: *storage-environment, SSD_LOCAL: "", SSD_LOGS: "" }

# Owned by the image's user, node.
x-small-ssd: &small-ssd ["/mnt/ssd1:size=64m,uid=1000,gid=1000,exec"]

x-storage-node: &storage-node
  <<: *node
  profiles: [storage]
  depends_on:
    storage: { condition: service_healthy }

x-ha-manager: &ha-manager
  <<: *daemon
  profiles: [ha]
  pull_policy: never
  depends_on: [etcd]
  command: >-
    heddle resourcemanager --node-token-file /var/lib/heddle-join/node.token
    -D heddle.security.allow-plaintext=true
  environment: { HEALTH_PORT: 8088, HADOOP_CONF_DIR: /opt/heddle/examples/ha }
  networks: [default, etcd]

x-ha-environment: &ha-environment { HADOOP_CONF_DIR: /opt/heddle/examples/ha, LABEL: "", MEMORY_MB: 4096, VCORES: 4 }

x-ha-node: &ha-node
  <<: *node
  profiles: [ha]
  depends_on:
    rm1: { condition: service_healthy }

services:
  resourcemanager:
    <<: *daemon
    build:
      context: .
      args: [NODE_IMAGE]
    pull_policy: build
    command: >-
      heddle resourcemanager --conf /opt/heddle/examples/labels
      --node-token-file /var/lib/heddle-join/node.token
      -D heddle.node-labels='X,Y(exclusive=false)'
      -D heddle.security.anonymous-read=true
      -D yarn.resourcemanager.bind-host=0.0.0.0
      -D heddle.security.allow-plaintext=true
    environment: { HEALTH_PORT: 8088 }
    ports:
      - 127.0.0.1:${HEDDLE_RPC_PORT:-8032}:8032
      - 127.0.0.1:${HEDDLE_WEB_PORT:-8088}:8088
    # Only this service mounts `state`, which holds the secret and the admin's token.
    volumes: [state:/var/lib/heddle, join:/var/lib/heddle-join, data:/data]

  n1:
    <<: *node
    environment: { NODE: n1, LABEL: X }
    volumes: [n1-ssd:/mnt/ssd1, n1-disk:/mnt/disk1, join:/var/lib/heddle-join:ro, data:/data]

  n2:
    <<: *node
    environment: { NODE: n2, LABEL: X }
    volumes: [n2-ssd:/mnt/ssd1, n2-disk:/mnt/disk1, join:/var/lib/heddle-join:ro, data:/data]

  n3:
    <<: *node
    environment: { NODE: n3, LABEL: Y }
    volumes: [n3-ssd:/mnt/ssd1, n3-disk:/mnt/disk1, join:/var/lib/heddle-join:ro, data:/data]

  n4:
    <<: *node
    environment: { NODE: n4, LABEL: Y }
    volumes: [n4-ssd:/mnt/ssd1, n4-disk:/mnt/disk1, join:/var/lib/heddle-join:ro, data:/data]

  n5:
    <<: *node
    environment: { NODE: n5, LABEL: "" }
    volumes: [n5-ssd:/mnt/ssd1, n5-disk:/mnt/disk1, join:/var/lib/heddle-join:ro, data:/data]

  n6:
    <<: *node
    environment: { NODE: n6, LABEL: "" }
    volumes: [n6-ssd:/mnt/ssd1, n6-disk:/mnt/disk1, join:/var/lib/heddle-join:ro, data:/data]

  # A ResourceManager of their own, so that h1 to h4 are all the nodes that its jobs use, and all that they count.
  blacklist:
    <<: *daemon
    profiles: [blacklist]
    pull_policy: never
    command: >-
      heddle resourcemanager --conf /opt/heddle/examples/blacklist
      --node-token-file /var/lib/heddle-join/node.token
      -D heddle.security.anonymous-read=true
      -D yarn.resourcemanager.bind-host=0.0.0.0
      -D heddle.security.allow-plaintext=true
    environment: { HEALTH_PORT: 8088 }
    ports:
      - 127.0.0.1:${HEDDLE_BLACKLIST_RPC_PORT:-8132}:8032
      - 127.0.0.1:${HEDDLE_BLACKLIST_WEB_PORT:-8188}:8088
    volumes: [blacklist-state:/var/lib/heddle, blacklist-join:/var/lib/heddle-join, data:/data]

  h1:
    <<: *blacklist-node
    environment: { <<: *blacklist-environment, NODE: h1 }
    volumes: [h1-ssd:/mnt/ssd1, h1-disk:/mnt/disk1, blacklist-join:/var/lib/heddle-join:ro, data:/data]

  h2:
    <<: *blacklist-node
    environment: { <<: *blacklist-environment, NODE: h2 }
    volumes: [h2-ssd:/mnt/ssd1, h2-disk:/mnt/disk1, blacklist-join:/var/lib/heddle-join:ro, data:/data]

  h3:
    <<: *blacklist-node
    environment: { <<: *blacklist-environment, NODE: h3 }
    volumes: [h3-ssd:/mnt/ssd1, h3-disk:/mnt/disk1, blacklist-join:/var/lib/heddle-join:ro, data:/data]

  h4:
    <<: *blacklist-node
    environment: { <<: *blacklist-environment, NODE: h4 }
    volumes: [h4-ssd:/mnt/ssd1, h4-disk:/mnt/disk1, blacklist-join:/var/lib/heddle-join:ro, data:/data]

  storage:
    <<: *daemon
    profiles: [storage]
    pull_policy: never
    command: >-
      heddle resourcemanager --conf /opt/heddle/examples/storage
      --node-token-file /var/lib/heddle-join/node.token
      -D heddle.security.anonymous-read=true
      -D yarn.resourcemanager.bind-host=0.0.0.0
      -D heddle.security.allow-plaintext=true
    environment: { HEALTH_PORT: 8088 }
    ports:
      - 127.0.0.1:${HEDDLE_STORAGE_RPC_PORT:-8232}:8032
      - 127.0.0.1:${HEDDLE_STORAGE_WEB_PORT:-8288}:8088
    volumes: [storage-state:/var/lib/heddle, storage-join:/var/lib/heddle-join, data:/data]

  s1:
    <<: *storage-node
    environment: { <<: *storage-environment, NODE: s1 }
    tmpfs: *small-ssd
    volumes: [s1-disk:/mnt/disk1, storage-join:/var/lib/heddle-join:ro, data:/data]

  s2:
    <<: *storage-node
    environment: { <<: *storage-environment, NODE: s2 }
    tmpfs: *small-ssd
    volumes: [s2-disk:/mnt/disk1, storage-join:/var/lib/heddle-join:ro, data:/data]

  d1:
    <<: *storage-node
    environment: { <<: *disk-environment, NODE: d1 }
    volumes: [d1-disk:/mnt/disk1, storage-join:/var/lib/heddle-join:ro, data:/data]

  d2:
    <<: *storage-node
    environment: { <<: *disk-environment, NODE: d2 }
    volumes: [d2-disk:/mnt/disk1, storage-join:/var/lib/heddle-join:ro, data:/data]

  # One member shows the failover. A cluster that must outlive a machine needs three.
  etcd:
    image: ${ETCD_IMAGE:-quay.io/coreos/etcd:v3.5.21}
    profiles: [ha]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    command: >-
      /usr/local/bin/etcd --data-dir /var/lib/etcd
      --listen-client-urls http://0.0.0.0:2379 --advertise-client-urls http://etcd:2379
    networks: [etcd]
    volumes: [etcd:/var/lib/etcd]

  rm1:
    <<: *ha-manager
    ports:
      - 127.0.0.1:${HEDDLE_RM1_RPC_PORT:-8332}:8032
      - 127.0.0.1:${HEDDLE_RM1_WEB_PORT:-8388}:8088
    volumes: [rm1-state:/var/lib/heddle, ha-files:/var/lib/heddle-files, ha-join:/var/lib/heddle-join, data:/data]

  rm2:
    <<: *ha-manager
    ports:
      - 127.0.0.1:${HEDDLE_RM2_RPC_PORT:-8432}:8032
      - 127.0.0.1:${HEDDLE_RM2_WEB_PORT:-8488}:8088
    volumes: [rm2-state:/var/lib/heddle, ha-files:/var/lib/heddle-files, ha-join:/var/lib/heddle-join, data:/data]

  a1:
    <<: *ha-node
    environment: { <<: *ha-environment, NODE: a1 }
    volumes: [a1-ssd:/mnt/ssd1, a1-disk:/mnt/disk1, ha-join:/var/lib/heddle-join:ro, data:/data]

  a2:
    <<: *ha-node
    environment: { <<: *ha-environment, NODE: a2 }
    volumes: [a2-ssd:/mnt/ssd1, a2-disk:/mnt/disk1, ha-join:/var/lib/heddle-join:ro, data:/data]

networks:
  # etcd holds the cluster's secret, so nodes and their tasks have no way to it.
  etcd: { internal: true }

volumes:
  state:
  join:
  data:
  n1-ssd:
  n1-disk:
  n2-ssd:
  n2-disk:
  n3-ssd:
  n3-disk:
  n4-ssd:
  n4-disk:
  n5-ssd:
  n5-disk:
  n6-ssd:
  n6-disk:
  blacklist-state:
  blacklist-join:
  h1-ssd:
  h1-disk:
  h2-ssd:
  h2-disk:
  h3-ssd:
  h3-disk:
  h4-ssd:
  h4-disk:
  storage-state:
  storage-join:
  s1-disk:
  s2-disk:
  d1-disk:
  d2-disk:
  etcd:
  rm1-state:
  rm2-state:
  ha-files:
  ha-join:
  a1-ssd:
  a1-disk:
  a2-ssd:
  a2-disk:
