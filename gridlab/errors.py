"""What the client raises."""


class Error(Exception):
    """The base of all the client's errors. `detail` names the cause and the mend."""

    def __init__(self, detail: str) -> None:
        super().__init__(detail)
        self.detail = detail


class Refused(Error):
    """The server said no. `code` is stable, and `fields` names those at fault."""

    def __init__(
        self, detail: str, code: str = "", status: int = 0, fields: tuple[str, ...] = ()
    ) -> None:
        super().__init__(detail)
        self.code = code
        self.status = status
        self.fields = fields


class Unreachable(Error):
    """No answer came from a gridlab server. A request that was sent may have taken effect."""


class JobFailed(Error):
    """A job that was waited for failed, or was cancelled."""
