"""Starts an application with the agent."""

from typing import TypeVar

from testbed.spring import Application
from testbed.spring_build import agent_jar

A = TypeVar("A", bound=Application)


def flag() -> str:
    return f"-javaagent:{agent_jar()}"


def attach(application: A, *, fat_jar: bool = False) -> A:
    """A fat jar gets it from the environment, as from a base image, and a class path from the command line."""
    application.as_fat_jar = fat_jar
    if fat_jar:
        application.env["JAVA_TOOL_OPTIONS"] = flag()
    else:
        application.jvm_flags = [*application.jvm_flags, flag()]
    return application
