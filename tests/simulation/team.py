"""A world with a team that runs commands in it, for stories that read as one line. A failure is raised."""

from tests.simulation.pipeline import run
from tests.simulation.world import World


class Team(World):
    def blue_green(self):
        return self.add("v1", 1, 2).add("v2", 3, 4, enabled=False)

    def do(self, verb, *ports, **settings):
        command = run(self, verb, *ports, code=None, **{"assume_after": 0, "timeout": 4} | settings)
        if command.error:
            raise command.error
        return command

    def promote(self, version=None, steps=(100,), by_weight=False, **more):
        """By weight where all have the companion."""
        if by_weight and not self.consumers:
            self.consumer(0, companion=True)
            for process in self.running():
                process.companion = True
        shares = {
            "steps": tuple(step for step in steps if step),
            "until": steps[-1] or 100,
            "bake": 0.1 * (0 in steps),
        }
        self.do("promote", version=version, **{"min_instances": 1} | shares | more)
        return self

    def rollback(self, only=None, **more):
        self.do("rollback", version=only, **more)
        return self

    def online(self, version=None, *ports, **more):
        self.do("online", *ports, version=version, **more)
        return self

    def offline(self, version=None, *ports, **more):
        self.do("offline", *ports, version=version, **more)
        return self

    def weight(self, version, value):
        self.do("weight", version=version, argument=str(value))
        return self

    def guard(self):
        assert run(self, "guard", once=True, code=None).code in (0, 9)
        return self

    def report(self, port, process=None, **says):
        """From now on it has the companion."""
        one = self.at(port)
        one.companion, one.id, one.says = True, process or one.id, says
        return self

    def drift(self):
        return [one["kind"] for one in self.do("status").json["services"][0]["drift"]]

    def states(self):
        return {row["version"]: row["state"] for row in self.do("status").json["services"][0]["versions"]}
