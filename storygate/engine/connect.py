"""A run's way to its models: the limits that it keeps, and the store that it reads."""

from storygate.engine.options import Options
from storygate.engine.suites import Suites
from storygate.errors import StorygateError
from storygate.gateway.caller import Caller
from storygate.gateway.gateway import Gateway
from storygate.gateway.store import FILE_NAME, Store, store_folder
from storygate.graders.judge import Judge
from storygate.suite.config import Model
from storygate.suite.load import Suite
from storygate.suite.preset import critic


def connect(suites: Suites, options: Options) -> Gateway:
    limits, repository = suites.ruling.config.limits, suites.proposed.snapshot.repository
    if (shares := options.shard[1] if options.shard else len(options.gen_models)) > 1:
        cost, calls = limits.max_cost, limits.max_calls
        limits = limits.model_copy(update={"max_cost": cost and cost / shares, "max_calls": calls and calls // shares})

    def open_store() -> Store:
        folder = store_folder()
        for place in filter(None, (folder, options.stores and options.stores.resolve())):
            if place.is_relative_to(repository.root) and repository.git("ls-files", "--", f"{place}/*{FILE_NAME}*"):
                raise StorygateError(
                    f"A sample store is committed in {repository.relative(place)}, and committed samples can't be "
                    "trusted. Remove it, and keep STORYGATE_CACHE_DIR outside the repository."
                )
        store = Store(None if options.untrusted else folder)
        if options.stores:
            store.merge(options.stores, options.fresh)
        return store

    models = [model for suite in (suites.ruling, suites.proposed) for model in _models_of(suite)]
    caller = Caller(limits, models, repository.root / suites.proposed.folder)
    # The shards of a fresh run have discarded the old samples already, and their new ones must stay.
    return Gateway(caller, open_store, fresh=options.fresh and not options.stores)


def judge_of(suite: Suite, gateway: Gateway) -> Judge | None:
    config = suite.config
    return Judge(gateway, config.judge, critic(config.preset)) if config.judge else None


def _models_of(suite: Suite) -> list[Model]:
    """Those that are known before the app runs."""
    config = suite.config
    models = [config.generate.as_model()] if config.generate.model else []
    return [*models, config.judge] if config.judge and config.uses_judge else models
