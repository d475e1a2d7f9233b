from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from antiphon.schema.automation import Automation, Firing
from antiphon.schema.conversation import Conversation
from antiphon.server.bodies import read_body
from antiphon.server.graphql.errors import Rejected
from antiphon.server.services import services_of

PAYLOAD_BYTES = 64 * 1024


async def fire(request: Request) -> Response:
    services = services_of(request)
    automations = services.engine.automations
    secret = request.headers.get("authorization", "").rpartition(" ")[2]
    automation = await automations.with_secret(Automation.decode(request.path_params["automation"]), secret)
    if automation is None:
        raise Rejected("UNAUTHENTICATED", "Send the automation's secret as `Authorization: Bearer …`.")
    services.quotas.count_request(automation.owner_id)
    payload = (await read_body(request, PAYLOAD_BYTES)).decode(errors="replace")
    firing = await automations.call(automation, payload, request.headers.get("idempotency-key"))
    conversation_id = firing.conversation_id and Conversation.encode(firing.conversation_id)
    body = {
        "id": Firing.encode(firing.id),
        "status": firing.status.name,
        "error": firing.error,
        "conversationId": conversation_id,
    }
    return JSONResponse(body, 202)


routes = [Route("/automations/{automation}", fire, methods=["POST"])]
