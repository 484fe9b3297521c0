"""The Python companion's handling of preview tags, with no server."""

import asyncio
import random
import time

from nacosctl.companion.consumer.balancer import Balancer
from nacosctl.companion.model import Instance
from nacosctl.companion.preview.middleware import AsgiPreviews, WsgiPreviews
from nacosctl.companion.preview.tag import TAG, Tag
from nacosctl.protocol.preview import HEADER, Offer, hash_of

SECRET = "0123456789abcdef" * 2


def receive_tag(value, caller):
    return Tag(value) if value == SECRET else None


def test_only_an_unexpired_offer_with_the_tags_hash_takes_a_call():
    balancer, now = Balancer("orders", "0123456789ab"), int(time.time())
    balancer.update([Instance("127.0.0.1", 1)])
    offers = [
        Offer(hash_of(SECRET), now + 600, "::1", 2),
        Offer(hash_of(SECRET), now - 1, "127.0.0.1", 3),
        Offer(hash_of("another"), now + 600, "127.0.0.1", 4),
        Offer(hash_of(SECRET), now + 600, "127.0.0.1", 70000),
    ]
    balancer.previewed.signalled([*map(str, offers), "", "nonsense"])

    async def picked(tag):
        TAG.set(tag)
        return [balancer.pick() for _ in range(30)]

    for tag, port in ((None, 1), (Tag("f" * 32), 1), (Tag(SECRET), 2)):
        calls = asyncio.run(picked(tag))
        assert {(call.instance.port, HEADER in call.headers) for call in calls} == {(port, bool(tag))}
    assert list(balancer.usage().busy) == ["::1:2"]


def test_a_request_never_inherits_the_tag_of_the_last_one_on_its_connection():
    seen = []

    async def app(scope, receive, send):
        seen.append(TAG.get())
        if scope["headers"]:
            await asyncio.create_task(served({"headers": []}, None, None))

    served = AsgiPreviews(app, receive_tag)
    asyncio.run(
        served({"headers": [(b"host", b"x"), (HEADER.lower().encode(), SECRET.encode())]}, None, None)
    )
    assert [bool(tag) for tag in seen] == [True, False]


def test_the_application_gets_every_cookie_but_the_tag():
    dice = random.Random(1)
    served = WsgiPreviews(lambda environ, start: (TAG.get(), environ.get("HTTP_COOKIE", "")), receive_tag)
    for _ in range(200):
        others = dice.sample(["a=1", "b=x=y", f"x{HEADER}=1", f"c={HEADER}=2", 'd="e f"'], dice.randrange(5))
        cookies, gap = others.copy(), dice.choice([";", "; "])
        cookies.insert(dice.randint(0, len(others)), f"{HEADER}={SECRET}")
        tag, left = served({"HTTP_COOKIE": gap.join(cookies)}, None)
        assert (tag.hash, left) == (hash_of(SECRET), gap.join(others))


def test_the_answer_header_stays_short_and_holds_only_names():
    tag = Tag(SECRET)
    tag.heard("orders", "v\n1", "")
    assert tag.response_headers() == {}
    tag.heard(
        "stock", "", ", ".join(["bad\r\nSet-Cookie: x", *(f"service{n}=v2;preview" for n in range(500))])
    )
    answer = tag.response_headers()["Nacosctl-Answered"]
    assert answer.startswith("orders=v%0A1, service0=v2;preview, ")
    assert len(answer) <= 2000
