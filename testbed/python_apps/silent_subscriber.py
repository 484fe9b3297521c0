"""Subscribes with the plain SDK, and reports nothing."""

import asyncio
import os

from v2.nacos import ClientConfig, NacosNamingService, SubscribeServiceParam


async def ignore(instances: object) -> None:
    pass


async def main() -> None:
    variable = os.environ.get
    config = ClientConfig(
        variable("NACOS_SERVER_ADDR"),
        namespace_id=variable("NACOS_NAMESPACE", ""),
        username=variable("NACOS_USERNAME"),
        password=variable("NACOS_PASSWORD"),
        log_dir=os.getcwd(),
    ).set_cache_dir(os.getcwd())
    naming = await NacosNamingService.create_naming_service(config)
    group = variable("NACOS_GROUP", "DEFAULT_GROUP")
    await naming.subscribe(
        SubscribeServiceParam(
            service_name=variable("SAMPLE_SERVICE"), group_name=group, subscribe_callback=ignore
        )
    )
    print("subscribed", flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(main())
