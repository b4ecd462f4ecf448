"""Opens and updates pull requests through `gh` and `glab`, which hold the person's login."""

import json
import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from teamgraph_core.errors import Invalid, Unavailable
from teamgraph_core.workspace.checkout import canonical_origin
from teamgraph_core.workspace.git import without_repository_variables
from teamgraph_core.workspace.git_drivers import without_drivers
from teamgraph_runtime.decoding import decode

ForgeName = Literal["github", "gitlab"]

_PROGRAMS: dict[ForgeName, str] = {"github": "gh", "gitlab": "glab"}
_NO_PROMPTS = {"GH_PROMPT_DISABLED": "1", "NO_PROMPT": "1", "NO_COLOR": "1"}
_TIMEOUT_S = 120
_REQUEST_URL = re.compile(r"https?://\S+/(?:pull|merge_requests)/\d+")


def choose_forge(url: str, named: ForgeName | None) -> ForgeName:
    """Return the forge that was named, else the one in the host's name, else the one whose program is installed."""
    host = canonical_origin(url).partition("/")[0]
    installed = [forge for forge, program in _PROGRAMS.items() if shutil.which(program)]
    candidates = [named] if named else [forge for forge in _PROGRAMS if forge in host] or installed
    if not candidates:
        raise Invalid("A pull request needs `gh` (GitHub) or `glab` (GitLab). Install one, and log in with it.")
    if len(candidates) > 1:
        raise Invalid("The remote's address does not say which forge it is. Add --forge github or --forge gitlab.")
    if candidates[0] not in installed:
        program = _PROGRAMS[candidates[0]]
        raise Invalid(f"A pull request needs `{program}`. Install it, and run `{program} auth login`.")
    return candidates[0]


@dataclass(frozen=True)
class Forge:
    name: ForgeName
    root: Path
    repository: str | None
    """Its address. It is set where there are several remotes, of which the program might choose another."""

    def find(self, branch: str, base: str) -> str | None:
        """Return the URL of the branch's open pull request."""
        if self.name == "github":
            output = self._run("pr", "list", "--head", branch, "--base", base, "--json", "url,isCrossRepository")
        else:
            output = self._run("mr", "list", "--source-branch", branch, "--target-branch", base, "--output", "json")
        try:
            # Anybody's fork may have a branch of the same name.
            own = [
                str(each.get("url") or each["web_url"])
                for each in json.loads(output)
                if not each.get("isCrossRepository") and each.get("source_project_id") == each.get("target_project_id")
            ]
        except (ValueError, TypeError, KeyError, AttributeError):
            # Nothing is duplicated by this: a forge refuses a second open request for a branch.
            return None
        return own[0] if own else None

    def create(self, branch: str, base: str, title: str, text: str) -> str:
        if self.name == "github":
            sides = ("--head", branch, "--base", base)
            output = self._run("pr", "create", *sides, "--title", title, "--body-file", "-", stdin=text)
        else:
            sides = ("--source-branch", branch, "--target-branch", base)
            output = self._run("mr", "create", *sides, "--title", title, "--description", text, "--yes")
        # The title, which `glab` prints first, may hold a URL too.
        if not (urls := _REQUEST_URL.findall(output)):
            raise Unavailable(f"`{_PROGRAMS[self.name]}` named no pull request. It said: {output.strip()[-500:]}")
        return str(urls[-1])

    def update(self, url: str, title: str, text: str) -> None:
        number = url.rpartition("/")[2]
        if self.name == "github":
            self._run("pr", "edit", number, "--title", title, "--body-file", "-", stdin=text)
        else:
            self._run("mr", "update", number, "--title", title, "--description", text, "--yes")

    def _run(self, *arguments: str, stdin: str = "") -> str:
        program = _PROGRAMS[self.name]
        command = f"`{program} {' '.join(arguments[:2])}`"
        try:
            done = subprocess.run(
                [program, *arguments, *(["--repo", self.repository] if self.repository else [])],
                cwd=self.root,
                env=without_repository_variables() | without_drivers(self.root) | _NO_PROMPTS,
                input=os.fsencode(stdin),
                capture_output=True,
                timeout=_TIMEOUT_S,
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise Unavailable(f"{command} took more than {_TIMEOUT_S} s.") from None
        except OSError as error:
            raise Unavailable(f"{command} could not be started: {error}.") from error
        if done.returncode != 0:
            raise Unavailable(f"{command} failed: {decode(done.stderr or done.stdout).strip()[-1000:]}")
        return decode(done.stdout)
