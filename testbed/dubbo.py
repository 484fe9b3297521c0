"""A stock Dubbo provider and consumer."""

from testbed import maven, spring, spring_build
from testbed.ports import free_port
from testbed.server import Server


def provider(nacos: Server, application: str, release: str) -> spring.Application:
    """Registers `application` and two interfaces, each with the label `deploy`."""
    settings = {
        "greeter.release": release,
        "dubbo.labels": f"deploy={release}",
        "dubbo.protocol.port": free_port(),
    }
    return _application(nacos, application, application, "provider", settings)


def consumer(nacos: Server, application: str) -> spring.Application:
    """`url` calls both interfaces, with no retry, and answers with the two releases that served it."""
    return _application(nacos, "greeter-consumer", application, "consumer", {})


def _application(
    nacos: Server, name: str, group: str, role: str, more: spring.Properties
) -> spring.Application:
    settings = {
        "spring.profiles.active": role,
        "greeter.group": group,
        "dubbo.application.name": name,
        "dubbo.application.qos-enable": False,
        "dubbo.protocol.name": "dubbo",
        "dubbo.registry.address": f"nacos://{nacos.address}",
        "dubbo.registry.use-as-config-center": False,
        "dubbo.registry.use-as-metadata-center": False,
        f"{spring.DISCOVERY}.register-enabled": False,
        **more,
    }
    classpath = maven.classpath(spring_build.APPS / "dubbo")
    application = spring.Application(
        nacos, classpath, "greeter.Greeter", name, settings, starter=False, path="/call"
    )
    # Dubbo rejects a configured 127.x host, but falls back to it when it may use no interface.
    application.jvm_flags = (*maven.JVM_FLAGS, "-Ddubbo.network.interface.ignored=.*")
    return application
