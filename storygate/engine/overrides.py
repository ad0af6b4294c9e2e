"""Changes that a run makes to a suite: models named on the command line, and a fork's confinement."""

from dataclasses import replace
from typing import TypeVar

from storygate.engine.options import Options
from storygate.errors import StorygateError
from storygate.gateway import names
from storygate.suite.config import Generate, Model, check_params
from storygate.suite.load import Suite

Settings = TypeVar("Settings", Generate, Model)


def overridden(suite: Suite, options: Options) -> Suite:
    generate, judge = suite.config.generate, suite.config.judge
    if options.gen_models:
        name = options.gen_models[0]
        model = names.swapped(generate.as_model(), name) if generate.model else Model(model=name)
        generate = generate.model_copy(update=dict(model))
    if options.judge_model:
        judge = names.swapped(judge, options.judge_model) if judge else Model(model=options.judge_model)
    return replace(suite, config=suite.config.model_copy(update={"generate": generate, "judge": judge}))


def confined(suite: Suite, trusted: Suite | None) -> Suite:
    """A fork's suite with base's endpoints, keys and environment, so that it can't send a key elsewhere."""
    generate = _confine(suite.config.generate, trusted.config.generate if trusted else None)
    known = trusted.config.generate if trusted else None
    reach = {"env": known.env, "endpoints": known.endpoints} if known else {"env": [], "endpoints": {}}
    generate = generate.model_copy(update=reach)
    judge = suite.config.judge
    if judge:
        judge = _confine(judge, trusted.config.judge if trusted else None)
    return replace(suite, config=suite.config.model_copy(update={"generate": generate, "judge": judge}))


def _confine(settings: Settings, trusted: Settings | None) -> Settings:
    known = trusted.params if trusted else {}
    try:
        check_params({name: value for name, value in settings.params.items() if known.get(name) != value}, True)
    except ValueError as error:
        raise StorygateError(f"This pull request changes `params`: {error}.") from None
    route = {"api_base": None, "api_key_env": None, "price": None}
    if trusted and names.provider(settings.model or "") == names.provider(trusted.model or ""):
        route = {name: getattr(trusted, name) for name in route}
    return settings.model_copy(update=route)
