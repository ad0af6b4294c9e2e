import pytest
from hypothesis import given
from hypothesis import strategies as st

from storygate.graders.checks.files import all_files, pick_file, versions

OPENINGS = [
    "```js NAME",
    "```NAME",
    "``` js  NAME ",
    "```js:NAME",
    '```js title="NAME"',
    "```js filename=NAME {1,3}",
    "```js (NAME)",
    "```js [NAME]",
    "```js // NAME",
    "```{.js file=NAME}",
    "```js ./NAME",
    "other.js\n```js NAME",
    "NAME\n```js",
    "NAME:\n\n```",
    "### NAME\n```js",
    "## 2. `NAME` (the rule)\n\n```js",
    "NAME\n------\n```js",
    "**NAME**\n```js",
    "__NAME__\n```js",
    "**File: `NAME`**\n```js",
    "Some words first.\nFile: NAME\n```js",
    "📄 NAME — replaces other.js\n```js",
    "// NAME\n```js",
    "<!-- NAME -->\n```js",
    '<file path="NAME">\n```js',
    "<details><summary>NAME</summary>\n```js",
    "- NAME\n```js",
    "For Node.js, here is the new NAME.\n```js",
    "Unlike other.js, `NAME` is short:\n```js",
]


@pytest.mark.parametrize("opening", OPENINGS)
def test_names_as_models_write_them(opening):
    for name in ("access.js", "src/my_app/access.js", "app/(shop)/[id]/page.tsx"):
        if not ("[NAME]" in opening and "[" in name):
            output = f"Sure!\n\n{opening.replace('NAME', name)}\nbody\n```\nDone."
            assert all_files(output) == {name: "body\n"}
            assert pick_file(output, name.rpartition("/")[2]) == "body\n"


@pytest.mark.parametrize(
    "output",
    [
        "~~~js a.js\nbody\n~~~",
        "`````js a.js\nbody\n``````",
        "1. a.js\n   ```js\n   body\n   ```\n2. b.js",
        "> a.js\n> ```js\n> body\n> ```",
        "a.js\r\n```js\r\nbody\r\n```\r\n",
        "\ufeff```js a.js\nbody\n",
        "a.js\n\n    ```js\n    body\n    ```",
        "````markdown\n```js a.js\nbody\n```\n````",
        "```js src\\a.js\nbody\n```",
        "```js lib/a.js\nother\n```\n```js a.js\nbody\n```",
        "```js a.js\nbody\n```\nThe key line of `a.js` is:\n```js\nother\n```",
        "```js a.js\nbody\n```\n`a.js` is used like this:\n```js\nother\n```",
    ],
)
def test_fences_as_models_write_them(output):
    assert pick_file(output, "a.js") == "body\n"


@pytest.mark.parametrize(
    "output",
    [
        *(f"```js {name}\nbody\n```" for name in ["data.js", "my-a.js", "a.jsx", "a.json", "a.js.map", "A.js", "aXjs"]),
        "a.js\n```js b.js\nbody\n```",
        "a.js\n\nAnd now something else.\n```js\nbody\n```",
        "To try a.js, run:\n```sh\nnode a.js\n```",
        "````md README.md\n```js a.js\nbody\n```\n````",
        "```js b.js\n// a.js\n```\n```js\nbody\n```",
        "a.js has no block.",
    ],
)
def test_another_block_never_stands_in(output):
    assert pick_file(output, "a.js") is None


def test_a_file_given_twice_has_two_versions():
    output = "```js a.js\none\n```\nUpdated a.js:\n```js\ntwo\n```\n```js a.js\ntwo\n```"
    assert versions(output, "a.js") == ["one\n", "two\n"]
    assert pick_file(output, "a.js") == "one\n\ntwo\n"


def test_odd_names_empty_files_and_the_whole_output():
    output = "Dockerfile\n```\na\n```\n```text notes\nb\n```\n**my notes.txt**\n```\nc\n```\n```sh .env\n```"
    picked = [pick_file(output, name) for name in ("Dockerfile", "notes", "my notes.txt", ".env", None)]
    assert picked == ["a\n", "b\n", "c\n", "", output]


bodies = st.lists(st.text("ab.js`~#>- \t", max_size=12).filter(lambda line: "```" not in line), max_size=4)
names = st.from_regex(r"[a-z]{1,4}(/[a-z]{1,4})?\.(js|py)", fullmatch=True)


@given(
    st.dictionaries(names, st.tuples(st.sampled_from(OPENINGS), bodies), max_size=4), st.sampled_from(["\n", "\r\n"])
)
def test_files_come_back_as_they_went_in(files, newline):
    texts = {name: "".join(f"{line}\n" for line in body) for name, (_, body) in files.items()}
    output = "\n".join(f"{opening.replace('NAME', name)}\n{texts[name]}```\n" for name, (opening, _) in files.items())
    assert all_files(output.replace("\n", newline)) == texts


@given(st.lists(st.sampled_from(["```", "~~~", "\n", "\r", "a.js", "> ", "- ", "    ", "/"]) | st.text(max_size=3)))
def test_any_text_can_be_read(parts):
    output = "".join(parts)
    assert all(pick_file(output, name) is not None for name in all_files(output))
