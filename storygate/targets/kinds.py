"""Picks the target that a config asks for."""

from functools import partial

from storygate.targets.target import Source, Target


def make_target(source: Source) -> Target:
    """Each kind is imported only when it is used: a template needs no runtime, and app code no Jinja."""
    settings = source.settings
    if settings.is_template:
        from storygate.targets.template import Template

        return Template(source)
    if settings.prompt:
        from storygate.targets.builder import Builder

        return Builder(source, settings.prompt)
    if settings.pipeline:
        from storygate.targets.pipeline import Pipeline

        return Pipeline(source, settings.pipeline)
    from storygate.targets.caches import Uncached

    if settings.app:
        from storygate.targets.app import App

        return Uncached(App(source, settings.app), make_alone=partial(App, reference=settings.app, is_alone=True))
    from storygate.targets.command import Command

    return Uncached(Command(source), make_alone=Command)
