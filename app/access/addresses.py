"""The address at which students reach the server."""

from urllib.parse import urlsplit

from app.http.context import RequestContext
from app.settings import is_loopback


def join_address(context: RequestContext) -> str:
    """`GRIDLAB_ADDRESS`, or else the address that this request used.

    A loopback address works only on this computer, so it is the last choice.
    """
    settings, url = context.settings, context.request.base_url
    choices = [settings.address, str(url), settings.address_at(url.port or settings.port)]
    addresses = [address.rstrip("/") for address in choices if address]
    public = (each for each in addresses if not is_loopback(urlsplit(each).hostname or ""))
    return next(public, addresses[0])
