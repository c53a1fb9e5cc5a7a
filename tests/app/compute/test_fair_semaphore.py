import asyncio

from app.compute.fair_semaphore import FairSemaphore
from app.person import TEACHER, Person

FLOODER, OTHER = Person("a", "Desk 1"), Person("b", "Desk 2")


def order_of(semaphore, requests, cancel=()):
    async def main():
        order = []

        async def use(name, person, rank=0):
            async with semaphore.take(person, rank):
                order.append(name)
                await asyncio.sleep(0.001)

        tasks = {request[0]: asyncio.create_task(use(*request)) for request in requests}
        await asyncio.sleep(0)
        for name in cancel:
            tasks[name].cancel()
        await asyncio.wait_for(asyncio.gather(*tasks.values(), return_exceptions=True), 10)
        return order

    return asyncio.run(main())


def test_one_persons_queue_does_not_hold_up_another():
    requests = [(f"flood {i}", FLOODER) for i in range(20)] + [("other", OTHER)]
    assert order_of(FairSemaphore(lambda: 2), requests).index("other") == 2


def test_a_persons_own_requests_go_by_rank():
    requests = [("first", FLOODER, 5), ("long", FLOODER, 9), ("short", FLOODER, 0)]
    assert order_of(FairSemaphore(lambda: 1), requests) == ["first", "short", "long"]


def test_a_student_holds_one_slot_where_the_teacher_may_hold_all():
    teacher = Person(TEACHER, "Teacher")
    requests = [("a1", FLOODER), ("a2", FLOODER), ("t1", teacher), ("t2", teacher)]
    assert order_of(FairSemaphore(lambda: 3, each_student=1), requests) == ["a1", "t1", "t2", "a2"]


def test_cancelled_requests_give_their_slots_back():
    requests = [("holding", FLOODER), ("waiting", FLOODER), ("last", FLOODER)]
    assert order_of(FairSemaphore(lambda: 1), requests, cancel=["holding", "waiting"]) == [
        "holding",
        "last",
    ]
