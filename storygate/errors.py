"""The failures that storygate expects. Each message says what happened and how to fix it."""


class StorygateError(Exception):
    """The run can't go on, and its verdict is `error`."""


class SampleFailed(Exception):
    """One output could not be written or scored. It is counted and replaced, never scored."""


class Refused(SampleFailed):
    """A model, or its provider's filter, would not take this text."""


class Outage(StorygateError):
    """A provider stays down, or the key, credit or quota for it is spent. That says nothing of the change."""


class CallRaised(StorygateError):
    """One call of the app's function ended badly."""


class MissingFunction(StorygateError):
    """The file or the function that the config names is not there."""


class LimitReached(StorygateError):
    """One of `limits` was reached. Once the minimum samples are in, it acts as the cap."""


class NotStored(Exception):
    """A reply was asked of the store alone, and the store doesn't have it."""
