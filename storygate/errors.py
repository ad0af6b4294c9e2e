"""The failures that storygate expects. Each message says what happened and how to fix it."""


class StorygateError(Exception):
    """The run can't go on, and its verdict is `error`."""


class SampleFailed(Exception):
    """One output could not be written or scored. It is counted and replaced, never scored."""


class Outage(SampleFailed):
    """The provider stayed down through every retry, which says nothing of the prompt."""


class LimitReached(StorygateError):
    """One of `limits` was reached. Once the minimum samples are in, it acts as the cap."""


class NotStored(Exception):
    """A reply was asked of the store alone, and the store doesn't have it."""
