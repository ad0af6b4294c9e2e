"""Committed files that cases and rubrics name: their text, or an image."""

import base64
import hashlib
import posixpath
import re
from dataclasses import replace
from typing import Any

from storygate.changes.git import Snapshot
from storygate.errors import StorygateError
from storygate.suite.cases import Case, is_assertion
from storygate.suite.config import Config
from storygate.suite.text import beside, decode, refuse_lfs_pointer
from storygate.suite.values import Image, leaves, map_leaves
from storygate.suite.yaml import Document

MAX_ATTACHED_BYTES = 200_000_000
_REFERENCE = re.compile(r"file://(\S.*)")
_RUBRIC_FILE = re.compile(r"[\w./\\-]+\.(md|txt|j2|jinja2?)", re.IGNORECASE)
_IMAGE_TYPES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}


def _reference(value: object) -> str | None:
    found = _REFERENCE.fullmatch(value.strip()) if isinstance(value, str) else None
    return found[1] if found else None


def _is_inside(path: str) -> bool:
    return not (path + "/").startswith(("../", "/")) and path.isprintable()


class Attachments:
    def __init__(self, snapshot: Snapshot, folder: str) -> None:
        self._snapshot, self._folder = snapshot, folder
        self.files: set[str] = set()

    def in_cases(self, cases: list[Case], source: str) -> list[Case]:
        """Each `file://path` becomes that file, looked for beside the config and then beside `source`."""
        # Another tool's assertions name its scripts, which are no input to the prompt.
        inputs = [{name: value for name, value in case.fields.items() if not is_assertion(name)} for case in cases]
        uses = [
            (case, name)
            for case, fields in zip(cases, inputs, strict=True)
            for _, value in leaves(fields)
            if (name := _reference(value))
        ]
        if not uses:
            return cases
        found = self._read([name for _, name in uses], (self._folder, posixpath.dirname(source)))
        for case, name in uses:
            if name not in found:
                raise StorygateError(
                    f"{source}, case `{case.id}`: file://{name[:200]} was not found in the repository. "
                    "Give its path from the config's folder, and check that git tracks it."
                )
        if sum(len(found[name][1]) for _, name in uses) > MAX_ATTACHED_BYTES:
            raise StorygateError(
                f"{source}: with their file:// values the cases are past the limit of "
                f"{MAX_ATTACHED_BYTES // 1_000_000} MB. Split them into suites, or include shared text in the prompt."
            )
        contents = {name: _content(path, data) for name, (path, data) in found.items()}
        return [
            replace(
                case, fields=case.fields | map_leaves(fields, lambda leaf: contents.get(_reference(leaf) or "", leaf))
            )
            for case, fields in zip(cases, inputs, strict=True)
        ]

    def in_rubrics(self, config: Config, document: Document) -> Config:
        """A rubric that is a committed file's path becomes that file's text."""
        rubrics = {name: axis.rubric.strip() for name, axis in config.axes.items() if axis.rubric}
        paths = {name: _reference(rubric) or rubric for name, rubric in rubrics.items()}
        found = self._read([path for path in paths.values() if len(path) < 250], (self._folder,))
        axes = dict(config.axes)
        for name, path in paths.items():
            place = f"{document.name}, line {document.line(('axes', name, 'rubric'))}"
            if path in found:
                if not (text := decode(*found[path])).strip():
                    raise StorygateError(f"{place}: {path} is empty. Say in it what a 1, a 3 and a 5 look like.")
                axes[name] = axes[name].model_copy(update={"rubric": text})
            elif _reference(rubrics[name]) or _RUBRIC_FILE.fullmatch(path):
                raise StorygateError(f"{place}: {path} was not found. Check the path, and that git tracks it.")
        return config.model_copy(update={"axes": axes})

    def _read(self, names: list[str], folders: tuple[str, ...]) -> dict[str, tuple[str, bytes]]:
        """The path and the bytes of each name, from the first folder that has it."""
        found: dict[str, tuple[str, bytes]] = {}
        for folder in dict.fromkeys(folders):
            paths = {name: beside(folder, name) for name in names if name not in found}
            if wanted := sorted(set(filter(_is_inside, paths.values()))):
                data = self._snapshot.read_many(wanted, MAX_ATTACHED_BYTES)
                found |= {name: (path, data[path]) for name, path in paths.items() if path in data}
                self.files.update(data)
        return found


def _content(path: str, data: bytes) -> str:
    if kind := _IMAGE_TYPES.get(posixpath.splitext(path)[1].lower()):
        refuse_lfs_pointer(path, data)
        image = Image(f"[image {path} {hashlib.sha256(data).hexdigest()[:16]}]")
        image.url = f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
        return image
    if path.lower().endswith((".pdf", ".docx", ".xlsx", ".mp3", ".wav", ".mp4", ".bmp", ".tif", ".tiff", ".heic")):
        raise StorygateError(
            f"{path} can't be a file:// value, which is text or a PNG, JPEG, GIF or WebP image. "
            "Convert it, or give the plain path to app code that reads it."
        )
    return decode(path, data)


def with_images(message: dict[str, Any], case: Case) -> dict[str, Any]:
    """Puts each image where the template printed its name: as a part of the text, or as the URL of an image part."""
    urls = {str(value): value.url for _, value in leaves(case.fields) if isinstance(value, Image)}
    content = message.get("content")
    if not urls or not content:
        return message
    names = re.compile(r"(?:data:image/\w+;base64,)?(" + "|".join(map(re.escape, urls)) + ")")
    if isinstance(content, str) and not names.search(content):
        return message

    def as_url(leaf: object) -> object:
        return names.sub(lambda name: urls[name[1]], leaf) if isinstance(leaf, str) else leaf

    parts: list[Any] = []
    for part in [{"type": "text", "text": content}] if isinstance(content, str) else content:
        if not (isinstance(part, dict) and isinstance(part.get("text"), str)):
            parts.append(map_leaves(part, as_url))
            continue
        for piece in names.split(part["text"]):
            if piece in urls:
                parts.append({"type": "image_url", "image_url": {"url": urls[piece]}})
            elif piece.strip():  # providers refuse a blank part
                parts.append(part | {"text": piece})
    return message | {"content": parts}
