from tests.suite.conftest import files

__all__ = ["files"]
