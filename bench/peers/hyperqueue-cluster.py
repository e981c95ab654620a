"""HyperQueue's local cluster: one worker, with as many cores as the argument says.

Prints a line once it has started. For each line of stdin, a count and a command, it runs that many tasks and prints the
milliseconds that they took. As with a container, each task's stdout and stderr go to files.
"""

import os
import sys
import tempfile
import time

from hyperqueue import Job, LocalCluster
from hyperqueue.cluster import WorkerConfig

with LocalCluster(worker_config=WorkerConfig(cores=int(sys.argv[1]))) as cluster:
    client = cluster.client()
    print("started", flush=True)
    for request in sys.stdin:
        count, command = request.rstrip("\n").split("\t")
        folder = tempfile.mkdtemp()
        job = Job(default_workdir=folder)
        tasks = [job.program(["sh", "-c", command]) for _ in range(int(count))]
        # The client looks for the end only once a second. This task's file tells when it really came.
        end = os.path.join(folder, "end")
        job.program(["true"], deps=tasks, stdout=end)
        start = time.time()
        # This raises if a task fails.
        client.wait_for_jobs([client.submit(job)])
        print(f"{(os.path.getmtime(end) - start) * 1000:.3f}", flush=True)
