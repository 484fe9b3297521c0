"""Calls the service, forks, and calls it again from the child, as a Celery worker's later children do."""

import os
import sys

import httpx

from nacosctl.companion import Companion
from testbed.python_apps.sample import SERVICE

if __name__ == "__main__":
    with Companion(ip="127.0.0.1") as companion:
        provider = httpx.Client(transport=companion.transport(SERVICE), base_url="http://provider")
        print("parent got", provider.get("/hello", headers={"Connection": "close"}).text)
        for _ in range(3):
            if os.fork() == 0:
                print("child got", provider.get("/hello").text)
                sys.exit()
            print("child exited with", os.wait()[1])
