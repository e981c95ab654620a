"""HyperQueue's local cluster: one worker, with as many cores as the argument says.

Prints a line once it has started. For each line of stdin, a count and a command, it runs that many tasks and prints the
milliseconds that they took. As with a container, each task's stdout and stderr go to files.
"""

import sys
import time

from hyperqueue import Job, LocalCluster
from hyperqueue.cluster import WorkerConfig

with LocalCluster(worker_config=WorkerConfig(cores=int(sys.argv[1]))) as cluster:
    client = cluster.client()
    print("started", flush=True)
    for request in sys.stdin:
        count, command = request.rstrip("\n").split("\t")
        job = Job()
        for _ in range(int(count)):
            job.program(["sh", "-c", command])
        start = time.perf_counter()
        # This raises if a task fails.
        client.wait_for_jobs([client.submit(job)])
        print((time.perf_counter() - start) * 1000, flush=True)
