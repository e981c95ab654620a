# Only jobs that ask for X run on it. Y lends its idle room to jobs that ask for no label.
labels: { X: exclusive, Y: shared }

# Each node has room for ten containers of the smallest size.
nodes:
  - { name: n1, label: X, memory: 10240, vcores: 10, disks: [SSD, DISK] }
  - { name: n2, label: X, memory: 10240, vcores: 10, disks: [SSD, DISK] }
  - { name: n3, label: Y, memory: 10240, vcores: 10, disks: [SSD, DISK] }
  - { name: n4, label: Y, memory: 10240, vcores: 10, disks: [SSD, DISK] }
  - { name: n5, memory: 10240, vcores: 10, disks: [SSD, DISK] }
  - { name: n6, memory: 10240, vcores: 10, disks: [SSD, DISK] }
