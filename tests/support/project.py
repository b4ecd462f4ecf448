"""A scratch repository on a deployment, and the callers who work in it."""

import asyncio
import contextlib
import os
import secrets
import subprocess
import tomllib

import httpx2
import tomlkit
from mcp import Client as McpClient
from mcp.client.streamable_http import streamable_http_client

from teamgraph_core.client.http import Client
from teamgraph_core.workspace.checkout import find_checkout
from tests.support.files import write_files


class Api:
    """One token's view: `api.memory_save(text="...")` over HTTP, raising the error that the gateway sends."""

    def __init__(self, client):
        self.client = client
        self.token = client.token

    def __getattr__(self, operation):
        if operation.startswith("_"):
            raise AttributeError(operation)
        return lambda **arguments: self.client.call(operation, arguments, timeout_s=200)

    @contextlib.asynccontextmanager
    async def mcp(self, **options):
        """The SDK's real client, over Streamable HTTP."""
        async with (
            httpx2.AsyncClient(headers=self.client.headers(), timeout=90, trust_env=False) as http,
            McpClient(streamable_http_client(f"{self.client.url}/mcp", http_client=http), **options) as client,
        ):
            yield client

    def tool(self, name, /, **arguments):
        """One call over MCP, returning the whole result."""

        async def call():
            async with self.mcp() as client:
                return await client.call_tool(name, arguments)

        return asyncio.run(call())

    def tools(self):
        async def list_tools():
            async with self.mcp() as client:
                return (await client.list_tools()).tools

        return asyncio.run(list_tools())


class Project:
    def __init__(self, deployment, root, policy, files):
        self.deployment = deployment
        self.root = root
        self.id = secrets.token_hex(8)
        root.mkdir(parents=True)
        self.git("init", "-qb", "main")
        self.owner = self.as_token(deployment.owner.token)
        self.owner.project_register(id=self.id, name=root.name, path=str(root) if deployment.sees_checkouts else None)
        self.apply(policy)
        self.commit(files)

    def apply(self, policy):
        """Write the policy (TOML) to teamgraph.toml, with this project's id, and put it into force."""
        content = tomllib.loads(policy)
        content.setdefault("project", {})["id"] = self.id
        self.write({"teamgraph.toml": tomlkit.dumps(content)})
        self.owner.policy_apply(policy=content)

    def agent(self, name, role=None):
        return Api(Client(self.deployment.url, self.owner.token_create(agent=name, role=role)["token"]))

    def as_token(self, token):
        """For a login or CI token, which names no project itself."""
        return Api(Client(self.deployment.url, token, project=self.id, checkout=find_checkout(self.root).id))

    def write(self, files):
        write_files(self.root, files)

    def commit(self, files, message="Change files"):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-qm", message, "--allow-empty")

    def git(self, *arguments):
        return subprocess.run(["git", *arguments], cwd=self.root, check=True, capture_output=True, text=True).stdout

    def environment(self, **settings):
        return os.environ | self.deployment.client_settings | settings

    def cli(self, *arguments, cwd=None, input="", status=0, **settings):
        """Run `teamgraph` in the repository, and check its exit status unless `status` is None."""
        done = subprocess.run(
            [*self.deployment.command, *map(str, arguments)],
            cwd=cwd or self.root,
            env=self.environment(**settings),
            input=input,
            capture_output=True,
            text=True,
        )
        assert status in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done
