from urllib.parse import urlencode

from teamgraph_contracts.models import NoArguments
from teamgraph_contracts.operations.dashboard import DASHBOARD_LINK, SignInLink
from teamgraph_gateway.context import Gateway
from teamgraph_gateway.dashboard import links
from teamgraph_runtime.routes import Call, Routes

routes = Routes[Gateway]()


@routes.handle(DASHBOARD_LINK)
async def create_link(gateway: Gateway, call: Call, request: NoArguments) -> SignInLink:
    code, link = await links.create(gateway.runtime, call.caller)
    page = f"{call.caller.project}/team" if call.caller.project else ""
    return SignInLink(path=f"/#/{page}?{urlencode({'link': code})}", expires=link.expires)
