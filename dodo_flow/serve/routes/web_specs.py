"""What the web page shows of the main specs, as the owner's checkout has them."""

from litestar import Router, get

from dodo_flow.ops.page.main_specs import CapabilityDetail, capability_details
from dodo_flow.serve.hub import Hub
from dodo_flow.serve.routes import Given


@get("/specs", sync_to_thread=True)
def show_specs(hub: Given[Hub]) -> list[CapabilityDetail]:
    return capability_details(hub.owner.project.reread())


pages = [Router("/web", route_handlers=[show_specs], include_in_schema=False)]
