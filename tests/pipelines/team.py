"""A team that has copied an example, unchanged, and written its scripts."""

import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from testbed import tools
from testbed.process import Process, wait_until

ROOT = Path(__file__).parents[2]
QUICK = {"CANARY_BAKE": "0s", "NACOSCTL_STANDBY": "1s"}
# The team's scripts ask this process to do the work, as they might ask a cluster.
SCRIPT = """#!/bin/sh
exec {python} -S -c 'import sys, urllib.request as r; r.urlopen(sys.argv[1])' "http://127.0.0.1:{port}/{action}/${{1:-$NACOSCTL_PORT}}"
"""


class Web(ThreadingHTTPServer):
    def __init__(self, answer):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200 if answer(self.path) else 500)
                self.end_headers()

            def log_message(self, *_):
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        threading.Thread(target=self.serve_forever, args=[0.1], daemon=True).start()


class Team:
    """`next_deploy` is good, sick (it fails its health check) or broken (the deploy script fails)."""

    def __init__(self, shop, folder, cleanup):
        self.shop, self.folder, self._cleanup = shop, folder, cleanup
        self.next_deploy, self.ports, self.powered_off = "good", {}, []
        self.variables = QUICK | {"START_OFFLINE": "true"}
        self._control = self._serve(self._obey)

    def start_instance(self, version, enabled):
        healthy = self.next_deploy == "good"
        port = self.ports[version] = self._serve(lambda path: healthy and path == "/actuator/health")
        self.shop.add(None if version == "unlabelled" else version, port, enabled=enabled)

    def serving(self):
        serving = self.shop.serving()
        return {version for version, port in self.ports.items() if port in serving}

    def checkout(self, name, example, saved_as):
        folder = self.folder / name
        (folder / "ci").mkdir(parents=True)
        shutil.copy(ROOT / example, folder / saved_as)
        (folder / "nacosctl.toml").write_text(
            f'server = "{self.shop.server.address}"\nservice = "{self.shop.service}"\nassume_after = 0\n'
        )
        for action in ("deploy", "power-off", "update", "restore"):
            script = folder / "ci" / f"{action}.sh"
            script.write_text(SCRIPT.format(python=sys.executable, port=self._control, action=action))
            script.chmod(0o755)
        return folder

    def run(self, command, folder, env, path=()):
        env = {"PATH": tools.path_with(Path(sys.executable).parent, *path), **env}
        return self._cleanup.enter_context(Process(command, cwd=folder, env=env))

    def _serve(self, answer):
        web = self._cleanup.enter_context(Web(answer))
        self._cleanup.callback(web.shutdown)
        return web.server_port

    def _obey(self, path):
        _, action, version = path.split("/")
        if action == "power-off":
            self.powered_off.append(version)
            self.shop.remove(self.ports[version])
        elif action in ("update", "restore"):
            self.shop.add(action + "d", int(version))
        elif self.next_deploy == "broken":
            return False
        else:
            self.start_instance(version, enabled="START_OFFLINE" not in self.variables)
        return True


class Build:
    process: Process

    def reach(self, text):
        wait_until(lambda: text in self.process.log(), f"'{text}'", 300, process=self.process)

    def succeeds(self):
        assert self.process.wait(400) == 0, self.process.tail(60)
        return self.process.log()

    def fails(self):
        assert self.process.wait(400) != 0, self.process.tail(60)
        return self.process.log()


class GitLab(Build):
    def __init__(self, team, number):
        self._team, self._number = team, number
        self._folder = team.checkout(str(number), ".gitlab-ci.example.yml", ".gitlab-ci.yml")
        commit = "git -c user.name=dev -c user.email=dev@example.com -c commit.gpgsign=false commit -qm app"
        subprocess.run(
            f"git init -qb main && git add . && {commit}", shell=True, cwd=self._folder, check=True
        )
        sha = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=self._folder, text=True)
        self.version = f"{number}-{sha[:8]}"

    def start(self, approved=True):
        return self.jobs("--manual", "promote") if approved else self.jobs()

    def jobs(self, *arguments):
        server = self._team.shop.server
        login = {"NACOS_USERNAME": server.username or "", "NACOS_PASSWORD": server.password or ""}
        variables = self._team.variables | {"CI_PIPELINE_IID": self._number, "NACOSCTL_IMAGE": "unused"}
        options = [f"--variable={name}={value}" for name, value in variables.items()]
        path = tools.gitlab_ci_local()
        command = [
            path[0] / "gitlab-ci-local",
            "--force-shell-executor",
            "--shell-isolation",
            *options,
            *arguments,
        ]
        env = login | {"HOME": str(self._team.folder), "NO_COLOR": "1"}
        self.process = self._team.run(command, self._folder, env, path)
        return self

    def press_rollback(self):
        self.jobs("rollback").succeeds()


class Jenkins(Build):
    def __init__(self, team, number):
        self._team, self._number = team, number
        self._folder = team.checkout(str(number), "Jenkinsfile.example", "Jenkinsfile")
        self.version = f"b{number}"

    def start(self, approved=True, **parameters):
        if approved:
            self.answer("yes")
        server = self._team.shop.server
        env = {
            "JENKINS_HOME": str(self._team.folder),
            "JOB_NAME": "orders",
            "BUILD_NUMBER": str(self._number),
            "BUILD_URL": f"http://127.0.0.1/job/orders/{self._number}/",
            "CREDENTIAL_USER": server.username or "",
            "CREDENTIAL_PASSWORD": server.password or "",
        }
        given = [f"{name}={value}" for name, value in (self._team.variables | parameters).items()]
        self.process = self._team.run([*tools.jenkins(), *given], self._folder, env)
        return self

    def answer(self, word):
        (self._folder / "answer").write_text(word)

    def press_rollback(self):
        Jenkins(self._team, self._number + 100).start(ROLLBACK="true").succeeds()
