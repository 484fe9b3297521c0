"""Subscribes with the plain SDK, and reports nothing."""

import asyncio
import os

from v2.nacos import ClientConfig, NacosNamingService, SubscribeServiceParam


async def ignore(instances: object) -> None:
    pass


async def connect() -> NacosNamingService:
    variable = os.environ.get
    config = ClientConfig(
        variable("NACOS_SERVER_ADDR"),
        namespace_id=variable("NACOS_NAMESPACE", ""),
        username=variable("NACOS_USERNAME"),
        password=variable("NACOS_PASSWORD"),
        log_dir=os.getcwd(),
    ).set_cache_dir(os.getcwd())
    return await NacosNamingService.create_naming_service(config)


async def main() -> None:
    naming, group = await connect(), os.environ.get("NACOS_GROUP", "DEFAULT_GROUP")
    for name in os.environ["SAMPLE_SERVICE"].split(","):
        await naming.subscribe(
            SubscribeServiceParam(service_name=name, group_name=group, subscribe_callback=ignore)
        )
    print("subscribed", flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(main())
