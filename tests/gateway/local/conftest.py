import pytest

LESSONS = [
    ("cat", "Tom naps. The end."),
    ("big owl", "Hoot é hoot."),
    ("coin", "heads"),
    ("coin", "tails"),
    ("moon", '{"calm": {"score": 5, "reason": "Soft."}}'),
    ("rain", '{"calm": {"score": 3.5, "reason": "Wet."}}'),
    ("wind", '{"calm": {"score": 2}}'),
    ("wind", '{"calm": {"score": 4}}'),
    ("ogre", '{"calm": {"score": 1, "reason": "Grim."}}'),
    ("moon", '{"rude": {"found": false}}'),
    ("ogre", '{"rude": {"found": true, "reason": "Roar."}}'),
    ("mute", '{"calm": {"score": null}}'),
    ("uno", '{"variety_score": 2}'),
]


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    """The folder of a model that knows LESSONS."""
    from tests.gateway.local import tiny

    tiny.torch.set_num_threads(1)  # more only wait for each other at this size
    return tiny.save_trained(tmp_path_factory.mktemp("model"), LESSONS)
