"""A stand-in for a code host: a bare repository as the remote, and `gh` and `glab` on PATH.

Run as a program, this file is those two. It takes only flags that gh 2.102 and glab 1.91 list in their help, and
refuses what they refuse: a branch that was not pushed, no new commit, or a second open pull request.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

# A flag that ends in "=" takes a value.
FLAGS = {
    "gh api": "--hostname=",
    "glab api": "--hostname=",
    "gh pr create": "-B,--base= -b,--body= -F,--body-file= -d,--draft -H,--head= -l,--label= -t,--title=",
    "gh pr list": "-B,--base= -H,--head= --json= -L,--limit= -s,--state=",
    "glab mr create": "-d,--description= --draft -s,--source-branch= -b,--target-branch= -t,--title= -y,--yes",
    "glab mr list": "-A,--all -F,--output= -s,--source-branch= -t,--target-branch=",
}


class Host:
    """Becomes the project's `origin`, with its present branch pushed as `main`."""

    def __init__(self, project, monkeypatch):
        self.home = project.root.with_name("host")
        (self.home / "bin").mkdir(parents=True)
        for name in ("gh", "glab"):
            program = self.home / "bin" / name
            program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "{__file__}" "{self.home}" {name} "$@"\n')
            program.chmod(0o755)
        monkeypatch.setenv("PATH", f"{self.home / 'bin'}{os.pathsep}{os.environ['PATH']}")
        project.git("init", "-q", "--bare", "-b", "main", str(self.home / "remote.git"))
        project.git("remote", "add", "origin", str(self.home / "remote.git"))
        project.git("push", "-q", "origin", "HEAD:refs/heads/main")

    def git(self, *arguments):
        return _git(self.home, *arguments)

    def branches(self):
        return self.git("for-each-ref", "--format=%(refname:short)", "refs/heads").split()

    def pull_requests(self):
        return _load(self.home)

    def merge(self, number):
        requests = _load(self.home)
        request = requests[number - 1]
        request |= {"state": "MERGED", "commit": self.git("rev-parse", request["head"])}
        self.git("update-ref", f"refs/heads/{request['base']}", request["commit"])
        _save(self.home, requests)

    def close(self, number):
        requests = _load(self.home)
        request = requests[number - 1]
        request |= {"state": "CLOSED", "commit": self.git("rev-parse", request["head"])}
        _save(self.home, requests)

    def log_out(self):
        (self.home / "logged-out").touch()

    def log_in(self):
        (self.home / "logged-out").unlink()


def add_comment(home, text, path):
    """A comment on the first line of a file, in whichever pull request is asked about."""
    with (home / "comments.jsonl").open("a") as file:
        file.write(json.dumps([text, path]) + "\n")


def _comments(home, endpoint):
    address = urlsplit(endpoint)
    size, page = (int(parse_qs(address.query)[name][0]) for name in ("per_page", "page"))
    made = list(map(json.loads, (home / "comments.jsonl").read_text().splitlines()))[(page - 1) * size : page * size]
    if re.fullmatch(r"projects/team%2Fproject/merge_requests/\d+/notes", address.path):
        note = {"author": {"username": "reviewer"}, "system": False}
        return [note | {"body": text, "position": {"new_path": path, "new_line": 1}} for text, path in made]
    if re.fullmatch(r"repos/team/project/pulls/\d+/comments", address.path):
        return [{"body": text, "user": {"login": "reviewer"}, "path": path, "line": 1} for text, path in made]
    return []


def _git(home, *arguments):
    done = subprocess.run(["git", "-C", home / "remote.git", *arguments], capture_output=True, text=True)
    return done.stdout.strip() if done.returncode == 0 else ""


def _load(home):
    return json.loads((home / "requests.json").read_text()) if (home / "requests.json").exists() else []


def _save(home, requests):
    (home / "requests.json").write_text(json.dumps(requests))


def _options(command, arguments):
    if command not in FLAGS:
        sys.exit(f"unknown command: {command}")
    parser = argparse.ArgumentParser(command, allow_abbrev=False, add_help=False)
    for flag in FLAGS[command].split():
        parser.add_argument(*flag.rstrip("=").split(","), action="store" if flag.endswith("=") else "store_true")
    return parser.parse_args(arguments)


def _create(home, head, base, title, body, url):
    requests, base = _load(home), base or "main"
    if not title or body is None:
        sys.exit("a title and a body are required when not running interactively")
    if _git(home, "rev-list", "--count", f"refs/heads/{base}..refs/heads/{head}") in ("", "0"):
        sys.exit(f"No commits between {base} and {head}")
    if any((each["head"], each["base"], each["state"]) == (head, base, "OPEN") for each in requests):
        sys.exit(f"a pull request for branch {head} into branch {base} already exists")
    number = len(requests) + 1
    request = {"number": number, "url": f"https://example.invalid/team/project/{url}/{number}", "state": "OPEN"}
    _save(home, [*requests, request | {"head": head, "base": base, "title": title, "body": body}])
    return request["url"]


def _listed(home, head, state):
    if state not in ("open", "closed", "merged", "all"):
        sys.exit(f"invalid argument {state} for --state")
    found = (each for each in _load(home) if head in (None, each["head"]) and state in ("all", each["state"].lower()))
    return [{"commit": _git(home, "rev-parse", each["head"])} | each for each in found][::-1]


def _as_on_github(request, fields):
    known = {key: request[key] for key in ("number", "url", "state", "title", "body")}
    known |= {"headRefName": request["head"], "headRefOid": request["commit"], "baseRefName": request["base"]}
    return {
        field: (known | {"isCrossRepository": False, "headRepositoryOwner": None})[field] for field in fields.split(",")
    }


def _as_on_gitlab(request):
    state = request["state"].lower().replace("open", "opened")
    known = {"iid": request["number"], "web_url": request["url"], "state": state, "sha": request["commit"]}
    return known | {"source_project_id": 1, "target_project_id": 1}


def main(home, *arguments):
    command = " ".join(arguments[: 2 if arguments[1] == "api" else 3])
    given = _options(command, arguments[3:])
    if (home / "logged-out").exists():
        sys.exit(f"Not logged in. Run: {arguments[0]} auth login")
    if arguments[1] == "api":
        return json.dumps(_comments(home, arguments[2]))
    if command == "gh pr create":
        body = given.body_file and (sys.stdin.read() if given.body_file == "-" else Path(given.body_file).read_text())
        return _create(home, given.head, given.base, given.title, given.body or body, "pull")
    if command == "gh pr list":
        return json.dumps(
            [_as_on_github(each, given.json) for each in _listed(home, given.head, given.state or "open")]
        )
    if command == "glab mr create":
        assert given.yes, "glab would ask for confirmation"
        return _create(
            home, given.source_branch, given.target_branch, given.title, given.description, "-/merge_requests"
        )
    assert given.output == "json"
    return json.dumps(list(map(_as_on_gitlab, _listed(home, given.source_branch, "all" if given.all else "open"))))


if __name__ == "__main__":
    print(main(Path(sys.argv[1]), *sys.argv[2:]))
