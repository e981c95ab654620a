nodes:
  - { name: n, count: 8, memory: 32 GB, vcores: 16 }
