"""The images and files of a share. Their links end with the share."""

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from antiphon.engine.conversations.files import blocks_of
from antiphon.engine.core.ids import row_id
from antiphon.engine.core.refusal import not_found
from antiphon.models.attachments import Attachment
from antiphon.models.shares import Share
from antiphon.server.downloads import download_headers
from antiphon.server.services import services_of


async def download(request: Request) -> Response:
    given = request.path_params
    # The audience is in the signed path, so narrowing it ends the links that were given out before.
    if not services_of(request).is_signed(request):
        raise not_found("file")
    share = await Share.get_or_none(id=row_id("share", given["share"]), audience=given["audience"])
    rows = Attachment.filter(identity=given["attachment"]).select_related("image")
    if share is None or (row := await rows.get_or_none(conversation_id=share.conversation_id)) is None:
        raise not_found("file")
    if row.image:
        return Response(
            row.image.content, headers=download_headers(row.label, row.image.media_type, may_change=True)
        )
    assert row.file_id
    headers = download_headers(row.label, row.data["media_type"], may_change=True)
    size = row.data["size"]
    return StreamingResponse(blocks_of(row.file_id, size), headers=headers | {"Content-Length": str(size)})


routes = [Route("/shares/{share}/{audience}/{attachment}", download)]
