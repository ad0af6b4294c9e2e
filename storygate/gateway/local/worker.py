"""One thread that runs waiting requests in batches. Models take turns, since each uses every core."""

import atexit
import contextlib
import queue
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future

from storygate.gateway.local.requests import Request
from storygate.gateway.messages import Reply

BATCH_SIZE = 16
BATCH_CHARACTERS = 64_000  # of prompts, to bound memory
# A batch of 16 takes little longer than a batch of one, so requests that are on their way are worth this wait.
GATHER_SECONDS = 0.3
EXIT_SECONDS = 5

# Gets a batch, and a function to call between steps, which raises once nobody waits for the batch.
Answer = Callable[[list[Request], Callable[[], None]], list[Reply]]
_Job = tuple[Request, Future[Reply]]


def next_batch(waiting: list[Request]) -> list[int]:
    """The places of requests like the oldest, shortest first: each is padded to the longest in its batch."""
    if waiting[0].batch is None:
        return [0]
    alike = [place for place, request in enumerate(waiting) if request.batch == waiting[0].batch]
    alike.sort(key=lambda place: waiting[place].size)
    fitting = [
        place for count, place in enumerate(alike[:BATCH_SIZE], 1) if count * waiting[place].size <= BATCH_CHARACTERS
    ]
    return fitting or alike[:1]


class Worker:
    def __init__(self, answer: Answer) -> None:
        self._answer = answer
        self._arrivals: queue.SimpleQueue[_Job] = queue.SimpleQueue()
        self._busy = threading.Lock()
        # Python aborts when it exits while a thread is inside PyTorch, so an abandoned batch gets time to notice.
        atexit.register(self._busy.acquire, timeout=EXIT_SECONDS)
        threading.Thread(target=self._serve, name="storygate-local", daemon=True).start()

    def submit(self, request: Request) -> Future[Reply]:
        future: Future[Reply] = Future()
        self._arrivals.put((request, future))
        return future

    def _serve(self) -> None:
        waiting: list[_Job] = []
        while True:
            self._gather(waiting)
            waiting = [job for job in waiting if not job[1].done()]
            if waiting:
                self._run([waiting[place] for place in next_batch([request for request, _ in waiting])])
                waiting = [job for job in waiting if not job[1].done()]

    def _gather(self, waiting: list[_Job]) -> None:
        if not waiting:
            waiting.append(self._arrivals.get())
        oldest, _ = waiting[0]
        patience = 0 if oldest.batch is None else GATHER_SECONDS
        with contextlib.suppress(queue.Empty):
            while True:
                waiting.append(self._arrivals.get(timeout=patience))

    def _run(self, jobs: list[_Job]) -> None:
        def checkpoint() -> None:
            if all(future.cancelled() for _, future in jobs):
                raise CancelledError

        try:
            with self._busy:
                answers: list[Reply | Exception] = [*self._answer([request for request, _ in jobs], checkpoint)]
        except Exception as error:
            answers = [error] * len(jobs)
        for (_, future), answer in zip(jobs, answers, strict=True):
            if not future.set_running_or_notify_cancel():
                continue
            if isinstance(answer, Exception):
                future.set_exception(answer)
            else:
                future.set_result(answer)
