"""A Celery worker. Creating the companion is its whole integration."""

import os

from celery import Celery

from testbed.python_apps.sample import BROKER, SERVICE, VERSION, handle, instance

companion = instance()
app = Celery(broker=BROKER)
app.conf.update(task_default_queue=f"{SERVICE}-celery", control_exchange=SERVICE)
app.task(name="handle")(handle)

if __name__ == "__main__":
    pool = os.environ.get("SAMPLE_POOL", "prefork")
    queues = f"{SERVICE}-celery,{SERVICE}-always-celery"
    options = f"--pool {pool} --concurrency 2 --queues {queues} --hostname {VERSION}@sample --loglevel INFO"
    app.worker_main(
        ["worker", *options.split(), "--without-mingle", "--without-gossip", "--without-heartbeat"]
    )
