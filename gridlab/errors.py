"""The errors that the client raises."""


class Error(Exception):
    """The base of all the client's errors. `detail` says what went wrong and how to fix it."""

    def __init__(self, detail: str) -> None:
        super().__init__(detail)
        self.detail = detail


class Refused(Error):
    """A request was refused. `code` never changes, and `fields` names the invalid fields."""

    def __init__(
        self, detail: str, code: str = "", status: int = 0, fields: tuple[str, ...] = ()
    ) -> None:
        super().__init__(detail)
        self.code = code
        self.status = status
        self.fields = fields


class Unreachable(Error):
    """No response came from a gridlab server. A request that was sent may have taken effect."""


class JobFailed(Error):
    """The job that you waited for failed or was cancelled."""
