"""Where on GitHub a result belongs."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Links:
    pr: int | None = None
    workflow: str | None = None
    run_url: str | None = None
    repository: str | None = None
    head_sha: str | None = None
    fork: bool = False


NO_LINKS = Links()
