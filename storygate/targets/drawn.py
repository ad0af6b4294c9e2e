"""Tells that the store lacks a sample without running the app, which for a Python app takes a process each time.

Nearly every app starts all the samples of a case with one request, so the reply to that shows which were drawn.
A sample that starts otherwise, as when the app picks a theme at random, leaves a note under that request instead.
"""

from storygate.gateway.gateway import Gateway
from storygate.targets.trace import Trace


class Drawn:
    def __init__(self) -> None:
        self._first_keys: dict[str, str] = {}  # of the first request of each case's sample 0

    def learn(self, case: str, first_sample: Trace) -> None:
        if first_sample.exchanges:
            self._first_keys.setdefault(case, first_sample.exchanges[0].key)

    def note(self, case: str, number: int, gateway: Gateway) -> None:
        if not self.may_be_stored(case, number, gateway):
            gateway.add_note(self._first_keys[case], number)

    def may_be_stored(self, case: str, number: int, gateway: Gateway) -> bool:
        key = self._first_keys.get(case)
        return key is None or gateway.stored(key, number) is not None or gateway.has_note(key, number)
