# h1 to h4, each with room for four containers. Break one with `heddle fault h4 tasks-fail`.
nodes:
  - { name: h, count: 4, memory: 4096, vcores: 4, disks: [SSD, DISK] }
