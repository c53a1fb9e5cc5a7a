"""The long-lived objects of a running server, as a request reaches them."""

from typing import Any, TypeVar

from app.compute.fair_semaphore import FairSemaphore
from app.compute.workers import Workers
from app.http.interruptions import Interruptions
from app.settings import Settings
from app.storage.database import Database

Service = TypeVar("Service")


class Services:
    """A feature's own service is found by its class, so this package need not import it."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings.data)
        self.workers = Workers(settings)
        self.uploads = FairSemaphore(lambda: 3, each_student=1)
        self.interruptions = Interruptions()
        self._by_class: dict[type, Any] = {}

    def add(self, service: Service) -> Service:
        self._by_class[type(service)] = service
        return service

    def get(self, kind: type[Service]) -> Service:
        service: Service = self._by_class[kind]
        return service
