"""usage: rate.py SLOTS TASKS

Prints, as JSON, how many tasks of `true` a new HyperQueue runs a second. Each task has a file for each of its streams.
HyperQueue's server cannot be kept to loopback, so this refuses a machine that has any other network interface.
"""
import json
import os
import socket
import sys
import tempfile
import time

from hyperqueue import Job
from hyperqueue.cluster import LocalCluster, WorkerConfig

WORKER_JOINS_S = 1
LOOK_S = 0.01


def failures_once_done(client, job_id):
    """The client's own wait sleeps a second between looks, unless its progress callback raises."""

    def leave_if_running(progress):
        if not progress[job_id]["completed"]:
            raise TimeoutError

    while True:
        try:
            return client.connection.wait_for_jobs((job_id,), leave_if_running)
        except TimeoutError:
            time.sleep(LOOK_S)


def tasks_a_second(folder, slots, count):
    with LocalCluster(folder, WorkerConfig(cores=slots)) as cluster:
        client = cluster.client()
        time.sleep(WORKER_JOINS_S)
        began = time.perf_counter()
        job = Job(default_workdir=folder)
        for _ in range(count):
            job.program(["true"], stdout="logs/%{TASK_ID}.out", stderr="logs/%{TASK_ID}.err")
        if failures_once_done(client, client.submit(job).id):
            sys.exit("Some of the tasks failed.")
        return count / (time.perf_counter() - began)


if any(name != "lo" for _, name in socket.if_nameindex()):
    sys.exit(__doc__)
# The server prints a table of its own, which goes to standard error.
answer = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)
with tempfile.TemporaryDirectory() as scratch:
    print(json.dumps(tasks_a_second(scratch, int(sys.argv[1]), int(sys.argv[2]))), file=answer, flush=True)
