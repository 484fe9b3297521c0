"""A Dubbo provider and consumer, stock or with the starter."""

from testbed import maven, spring, spring_build
from testbed.ports import free_port
from testbed.server import Server

GROUP = "DUBBO_GROUP"
OVER_DUBBO = ("application-dubbo", "interface-dubbo")
OVER_TRI = ("application-tri", "interface-tri")

_BUILDS = {
    "3.2": (
        "-Ddubbo.version=3.2.16",
        "-Dnacos.version=2.3.2",
        "-Dboot.version=2.7.18",
        *spring_build.repackaging("2.7.18"),
    ),
    "3.3": (),
    "cloud": ("-Pcloud",),
}


def services(application: str) -> list[str]:
    """What a provider registers."""
    interfaces = (f"providers:greeter.Greeter___{name}:1.0.0:{application}" for name in ("Hello", "Goodbye"))
    return [application, *interfaces]


def provider(
    nacos: Server,
    application: str,
    release: str,
    *,
    starter: bool = False,
    dubbo: str = "3.3",
    tri: bool = False,
    cloud: bool = False,
    enabled: bool = True,
) -> spring.Sample:
    """Registers `application` and two interfaces, each with the label `deploy`; with `tri`, on two ports.

    With `cloud`, it registers HTTP with the label `version`, and Dubbo in `GROUP` with no label.
    """
    settings: dict[str, object] = {"greeter.release": release}
    for protocol in ("dubbo", "tri") if tri else ("dubbo",):
        settings[f"dubbo.protocols.{protocol}.name"] = protocol
        settings[f"dubbo.protocols.{protocol}.port"] = free_port()
    if cloud:
        settings[f"{spring.DISCOVERY}.register-enabled"] = True
        settings[f"{spring.DISCOVERY}.metadata.version"] = release
        settings[f"{spring.DISCOVERY}.instance-enabled"] = enabled
    else:
        settings |= {"dubbo.labels": f"deploy={release}", "nacosctl.dubbo.instance-enabled": enabled}
    return _application(nacos, application, application, "provider", settings, starter, dubbo, cloud)


def consumer(
    nacos: Server,
    application: str,
    *,
    starter: bool = False,
    dubbo: str = "3.3",
    tri: bool = False,
    cloud: bool = False,
) -> spring.Sample:
    """`url` calls in each way that it has, with no retry, and answers with the releases that served it.

    `via=` names ways: those above, "http", or "stream". `ms=N` makes the calls slow.
    """
    ways = [*OVER_DUBBO, *(OVER_TRI if tri else ()), *(["http"] if cloud else [])]
    settings: dict[str, object] = {
        "greeter.via": ",".join(ways),
        "dubbo.consumer.retries": 0,
        "dubbo.consumer.timeout": 180_000,
    }
    if cloud:
        settings["greeter.step"] = "APPLICATION_FIRST"  # the default, which subscribes at both levels
    profiles = "consumer,tri" if tri else "consumer"
    return _application(nacos, "greeter-consumer", application, profiles, settings, starter, dubbo, cloud)


def _application(
    nacos: Server,
    name: str,
    group: str,
    profiles: str,
    more: spring.Properties,
    starter: bool,
    dubbo: str,
    cloud: bool,
) -> spring.Sample:
    settings = {
        "spring.profiles.active": profiles,
        "greeter.group": group,
        "dubbo.application.name": name,
        "dubbo.application.qos-enable": False,
        "nacosctl.standing-stream-after": "10m",
        # Dubbo 3.2 cannot read the metadata of 3.3 over tri.
        "dubbo.application.metadata-service-protocol": "dubbo",
        "logging.level.org.apache.dubbo.common.utils.NetUtils": "off",
        "dubbo.registry.address": f"nacos://{nacos.address}",
        "dubbo.registry.use-as-config-center": False,
        "dubbo.registry.use-as-metadata-center": False,
        "dubbo.registry.parameters.namingRequestTimeout": 20_000,
        f"{spring.DISCOVERY}.register-enabled": False,
        **({"dubbo.registry.group": GROUP} if cloud else {}),
        **more,
    }
    if spring.needs_login(nacos):
        settings |= {"dubbo.registry.username": nacos.username, "dubbo.registry.password": nacos.password}
    classpath = maven.classpath(spring_build.APPS / "dubbo", *_BUILDS["cloud" if cloud else dubbo])
    application = spring.Sample(
        nacos, classpath, "greeter.Greeter", name, settings, starter=starter, path="/call"
    )
    # Dubbo rejects a configured 127.x host, but falls back to it when it may use no interface.
    application.jvm_flags = (*spring.QUICK_START, "-Ddubbo.network.interface.ignored=.*")
    return application
