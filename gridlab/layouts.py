"""A stored layout."""

from typing import Self

import numpy as np

from gridlab.records import Record
from gridlab.responses import Format, Picture, Response


class Layout(Record):
    """Printing it shows its grid. The fields that do not apply to it are `None`."""

    _collection = "layouts"

    def __str__(self) -> str:
        return "\n".join(self.grid) if self.grid else repr(self)

    def share(self, shared: bool = True) -> Self:
        """For the teacher: let students read this layout, or make it private again."""
        self._take(self._connection.json("PUT", f"{self._path}/shared", {"shared": shared}))
        return self

    def mdp(self) -> Response:
        """Every transition, as columns."""
        return Response(self._json("mdp"))

    def dense_mdp(self) -> Response:
        """The arrays `P` and `R`, such that `R + gamma * P @ V` gives the action values.

        `R` is -inf for an action that is not available.
        """
        mdp = Response(self._json("mdp/dense"))
        mdp.R[np.isnan(mdp.R)] = -np.inf
        return mdp

    def picture(self, format: Format = "png") -> Picture:
        return Picture(self._read(f"render.{format}"), format)


def layout_id(layout: str | Layout) -> str:
    return layout.id if isinstance(layout, Layout) else layout
