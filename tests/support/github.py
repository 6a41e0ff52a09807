"""A mock GitHub for the real `gh`: its API on a unix socket, and bare repositories whose `main` is protected.

`gh` gets an empty environment and a home of its own, and sends every request to the socket. git reaches the
repositories through a script that stands where ssh would, so nothing here touches a network.
"""

import json
import os
import re
import shlex
import shutil
import threading
from http.server import BaseHTTPRequestHandler
from socketserver import UnixStreamServer
from urllib.parse import parse_qs, urlsplit

from tests.support.project import SOURCE, Project

GH = SOURCE / ".tools/gh/bin/gh"
HOST, UPSTREAM = "github.localhost", "team/shop"

# Its arguments are the account, the host and git's command. An outsider may write only to their own fork.
_SSH = """\
#!/bin/sh
case "$1 $3" in "outsider git-receive-pack 'team/"*) echo "ERROR: Permission denied to outsider." >&2; exit 1;; esac
cd "$(dirname "$0")/.." && exec sh -c "git ${3#git-}"
"""
_PROTECTION = """\
#!/bin/sh
[ "$1" != refs/heads/main ] || { echo "GH006: Protected branch update failed for $1." >&2; exit 1; }
"""


class GitHub:
    def __init__(self, home, project, monkeypatch):
        """Host `project`'s history as team/shop. `home` must be short, as the socket is in it."""
        assert GH.exists(), "The real gh is missing. Run: make test-long"
        self.home = Project(home)
        self.pull_requests, self._comments = [], {}
        self.home.git("clone", "-q", "--bare", str(project.root), f"{UPSTREAM}.git")
        self.repository = Project(home / f"{UPSTREAM}.git")
        self.repository.git("remote", "remove", "origin")
        self.repository.write("hooks/update", _PROTECTION).chmod(0o755)
        self.home.write("transport/ssh", _SSH).chmod(0o755)
        self._install_gh()
        monkeypatch.setenv("PATH", str(home / "bin"), prepend=os.pathsep)
        self._server = UnixStreamServer(str(home / "api"), _Api)
        self._server.github = self
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def clone(self, root, *options, account="member"):
        ssh = shlex.join([str(self.home.root / "transport/ssh"), account])
        settings = ("-c", f"core.sshCommand={ssh}", "-c", "ssh.variant=simple")
        clone = Project(root)
        clone.git("clone", "-q", *settings, *options, f"git@{HOST}:{UPSTREAM}.git", ".")
        return clone

    def fork(self, account):
        self.home.git("clone", "-q", "--bare", f"{UPSTREAM}.git", f"{account}/shop.git")
        return f"git@{HOST}:{account}/shop.git"

    def comment(self, number, text, *, on="", line=1):
        """A comment on a line of the file `on`, or else in the conversation."""
        comment = {"body": text, "user": {"login": "reviewer"}} | ({"path": on, "line": line} if on else {})
        self._comments.setdefault(f"{'pulls' if on else 'issues'}/{number}/comments", []).append(comment)
        return comment

    def squash(self, number):
        """The "Squash and merge" button, which also deletes the branch. It fails on a conflict."""
        request, git = self.pull_requests[number - 1], self.repository.git
        tip = self._tip(request)
        tree = git("merge-tree", "--write-tree", "main", tip)
        git("update-ref", "refs/heads/main", git("commit-tree", "-p", "main", "-m", request["title"], tree))
        request |= {"state": "MERGED", "headRefOid": tip}
        git("branch", "-qD", request["headRefName"])

    def rest(self, address):
        path, query = urlsplit(address).path, parse_qs(urlsplit(address).query)
        size, page = int(query["per_page"][0]), int(query["page"][0])
        name = re.fullmatch(rf"/repos/{UPSTREAM}/(pulls/\d+/(comments|reviews)|issues/\d+/comments)", path)[1]
        return self._comments.get(name, [])[(page - 1) * size : page * size]

    def graphql(self, query, variables):
        if "createPullRequest" in query:
            return {"createPullRequest": {"pullRequest": self._create(variables["input"])}}
        assert f"{variables['owner']}/{variables.get('repo') or variables['name']}" == UPSTREAM
        if "pullRequests(" in query:
            branch = variables.get("headBranch") or variables["headRefName"]
            states = variables.get("state") or variables.get("states") or ("OPEN", "CLOSED", "MERGED")
            found = (each for each in self.pull_requests if each["headRefName"] == branch and each["state"] in states)
            nodes = [{"headRefOid": each.get("headRefOid") or self._tip(each)} | each for each in found][::-1]
            listed = {"nodes": nodes, "totalCount": len(nodes), "pageInfo": {"hasNextPage": False}}
            return {"repository": {"pullRequests": listed, "defaultBranchRef": {"name": "main"}}}
        names = {"id": "R1", "name": "shop", "owner": {"login": "team"}}
        return {"repository": names | {"defaultBranchRef": {"name": "main"}, "viewerPermission": "WRITE"}}

    def _create(self, asked):
        owner, _, branch = asked["headRefName"].rpartition(":")
        number = len(self.pull_requests) + 1
        request = asked | {"id": f"PR{number}", "number": number, "state": "OPEN", "headRefName": branch}
        request |= {"isCrossRepository": bool(owner), "headRepositoryOwner": {"login": owner or "team"}}
        request["url"] = f"http://{HOST}/{UPSTREAM}/pull/{number}"
        self.repository.git("rev-parse", "--verify", f"refs/heads/{asked['baseRefName']}")
        self._tip(request)
        self.pull_requests.append(request)
        return request

    def _tip(self, request):
        folder = f"{request['headRepositoryOwner']['login']}/shop.git"
        return self.home.git("-C", folder, "rev-parse", "--verify", f"refs/heads/{request['headRefName']}")

    def _install_gh(self):
        root = self.home.root
        self.home.write("user/.config/gh/config.yml", f'version: "1"\nhttp_unix_socket: {root / "api"}\n')
        (root / "only-git").mkdir()
        (root / "only-git/git").symlink_to(shutil.which("git"))
        environment = {"HOME": root / "user", "PATH": root / "only-git", "GIT_CONFIG_NOSYSTEM": 1}
        environment |= {"GH_HOST": HOST, "GH_TOKEN": "for-the-mock", "GH_PROMPT_DISABLED": 1}
        environment |= {"GH_NO_UPDATE_NOTIFIER": 1, "GH_TELEMETRY": "false", "DO_NOT_TRACK": 1}
        command = shlex.join(["env", "-i", *(f"{name}={value}" for name, value in environment.items()), str(GH)])
        self.home.write("bin/gh", f'#!/bin/sh\nexec {command} "$@"\n').chmod(0o755)


class _Api(BaseHTTPRequestHandler):
    def do_GET(self):
        self._answer(self.server.github.rest(self.path))

    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        try:
            self._answer({"data": self.server.github.graphql(asked["query"], asked.get("variables", {}))})
        except (AssertionError, KeyError) as error:
            self._answer({"errors": [{"message": f"{error!r} in {asked}"}]})

    def _answer(self, document):
        data = json.dumps(document).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
