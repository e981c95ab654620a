# Half of the nodes have an SSD. Take one out of service with `heddle fault s1 disk-full SSD`.
nodes:
  - { name: s, count: 2, memory: 4096, vcores: 4, disks: [SSD, DISK] }
  - { name: d, count: 2, memory: 4096, vcores: 4, disks: [DISK] }
