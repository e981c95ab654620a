# A working day: a large load every three hours, and a stream of small reports.
jobs:
  - name: load
    queue: etl
    user: pipeline
    at: 1h
    every: 3h
    until: 8h
    tasks: 200..240
    memory: 2 GB
    duration: 40m..50m

  - name: report
    queue: reports
    user: [sales, finance, support]
    every: 4m..10m
    until: 10h
    tasks: 10..24
    memory: 2 GB
    duration: 2m..4m
