"""However a Node project is laid out or installed, base never loads head's code."""

import json
import os

import pytest

from storygate.errors import StorygateError

VENDOR = {"index.js": "exports.NAME = 'vendor';", "package.json": '{"name": "vendor"}'}
# A third party that imports a package of the project, as a plugin or a peer does.
PEER = {
    "package.json": '{"name": "peer", "exports": {"import": "./index.mjs", "require": "./index.js"}}',
    "index.js": "exports.SEEN = require('@app/tone').TONE;",
    "index.mjs": "export { TONE as SEEN } from '@app/tone';",
}
IMPORTS = "import { TONE } from '@app/tone'; import { SEEN } from 'peer'; import { NAME } from 'vendor';\n"
REQUIRES = "const { TONE } = require('@app/tone'), { SEEN } = require('peer'), { NAME } = require('vendor');\n"
BODY = "() => `${TONE} ${SEEN} ${NAME}`;"
WORKSPACE = {
    "packages/tone/package.json": '{"name": "@app/tone"}',
    "packages/tone/index.js": "exports.TONE = 'base';",
    "packages/web/build.mjs": f"{IMPORTS}export const build = {BODY}",
    "packages/web/build.ts": f"{IMPORTS}export const build = {BODY}",
    "packages/web/build.mts": f"{IMPORTS}export const build = {BODY}",
    "packages/web/build.cjs": f"{REQUIRES}exports.build = {BODY}",
    "packages/web/main.mjs": "import { build } from './build.mjs'; console.log(build());",
}
HEAD = {"packages/tone/index.js": "exports.TONE = 'head';"}


def install(app, folder, files):
    app.project.write({f"{folder}/{name}": text for name, text in files.items()})


def link(app, place, target):
    (place := app.path / place).parent.mkdir(parents=True, exist_ok=True)
    place.symlink_to(os.path.relpath(app.path / target, place.parent))


def npm_workspace(app, head=HEAD, tone="packages/tone"):
    app.propose(WORKSPACE | {"package.json": '{"workspaces": ["packages/*"]}'}, head)
    install(app, "node_modules/vendor", VENDOR)
    install(app, "node_modules/peer", PEER)
    link(app, "node_modules/@app/tone", tone)


def pnpm_workspace(app):
    web = '{"name": "web", "dependencies": {"@app/tone": "workspace:*"}}'
    manifests = {
        "package.json": "{}",
        "pnpm-workspace.yaml": "packages: [packages/*]",
        "packages/web/package.json": web,
    }
    app.propose(WORKSPACE | manifests, HEAD)
    for name, files in (("vendor", VENDOR), ("peer", PEER)):
        install(app, f"node_modules/.pnpm/{name}@1/node_modules/{name}", files)
        link(app, f"packages/web/node_modules/{name}", f"node_modules/.pnpm/{name}@1/node_modules/{name}")
    link(app, "node_modules/.pnpm/peer@1/node_modules/@app/tone", "packages/tone")
    link(app, "packages/web/node_modules/@app/tone", "packages/tone")


def copied_dependency(app):
    app.propose(WORKSPACE | {"package.json": '{"dependencies": {"@app/tone": "file:packages/tone"}}'}, HEAD)
    install(app, "node_modules/vendor", VENDOR)
    install(app, "node_modules/peer", PEER)
    install(app, "node_modules/@app/tone", {"index.js": HEAD["packages/tone/index.js"]})


@pytest.mark.parametrize("setup", [None, "true"])
@pytest.mark.parametrize("layout", [npm_workspace, pnpm_workspace, copied_dependency])
def test_base_runs_its_own_workspace_packages(app, layout, setup):
    layout(app)

    async def base(code):
        for kind in ("mjs", "cjs", "ts", "mts"):
            assert await code.call(f"packages/web/build.{kind}:build", [], 1) == "base base vendor", kind
        assert "packages/tone/index.js" in code.opened_files("grade")
        assert await code.command("node packages/web/main.mjs", None, 1) == "base base vendor\n"

    app.run(base, side="base", setup=setup)
    assert app.call("packages/web/build.cjs:build", setup=setup) == "head head vendor"


def test_base_finds_a_package_that_head_moved(app):
    moved = {name: None for name in WORKSPACE if "/tone/" in name} | {"packages/voice/index.js": "exports.TONE = 0"}
    npm_workspace(app, moved | {"packages/voice/package.json": '{"name": "@app/tone"}'}, "packages/voice")

    async def base(code):
        assert await code.command("node -p \"require('@app/tone').TONE\"", None, 1) == "base\n"
        for kind in ("mjs", "cjs"):
            assert await code.call(f"packages/web/build.{kind}:build", [], 1) == "base base vendor"

    app.run(base, side="base")


def test_heads_build_output_is_never_borrowed(app):
    app.propose(WORKSPACE | {"packages/tone/package.json": '{"main": "dist/built.js"}', "packages/tone/index.js": None})
    install(app, "packages/tone/dist", {"built.js": "exports.TONE = 'head';"})
    link(app, "node_modules/@app/tone", "packages/tone")
    message = app.error("packages/web/build.cjs:build", side="base")
    assert "Cannot find module" in message
    assert "generate.setup" in message


def test_setup_writes_to_copies_of_the_users_packages(app):
    pnpm_workspace(app)
    setup = "echo \"exports.NAME = 'patched'\" > packages/web/node_modules/vendor/index.js"
    assert app.call("packages/web/build.cjs:build", setup=setup) == "head head patched"
    assert (app.path / "packages/web/node_modules/vendor/index.js").read_text() == VENDOR["index.js"]


def test_setup_gives_each_side_the_packages_of_its_own_lock_file(app):
    def depends_on(folder):
        wants = {"dependencies": {"vendor": f"file:{folder}"}}
        packages = {"": wants, "node_modules/vendor": {"resolved": folder, "link": True}, folder: {"name": "vendor"}}
        lock = {"lockfileVersion": 3, "packages": packages}
        code = {f"{folder}/package.json": VENDOR["package.json"], f"{folder}/index.js": f"exports.NAME = '{folder}'"}
        return code | {"package.json": json.dumps(wants), "package-lock.json": json.dumps(lock)}

    app.propose(depends_on("old") | {"build.js": "exports.build = () => require('vendor').NAME"}, depends_on("new"))
    install(app, "node_modules/vendor", VENDOR)
    assert app.both("build.js:build", setup="npm ci --offline --no-audit") == ["old", "new"]
    assert (app.path / "node_modules/vendor/index.js").read_text() == VENDOR["index.js"]


def test_packages_above_the_repository_are_found(app):
    install(app.propose({"build.js": "exports.build = () => require('vendor').NAME"}), "../node_modules/vendor", VENDOR)
    assert app.call("build.js:build") == "vendor"


def test_a_workspace_tool_is_the_sides_own(app):
    app.project.write({"tool/tell": "#!/bin/sh\necho base"})
    (app.path / "tool/tell").chmod(0o755)
    app.propose({}, {"tool/tell": "#!/bin/sh\necho head"})
    link(app, "node_modules/.bin/tell", "tool/tell")
    assert app.command("tell", side="base") == "base\n"


@pytest.mark.parametrize("kind", ["commonjs", "module"])
def test_the_nearest_tsconfig_gives_paths_and_decorators(app, kind):
    options = {"experimentalDecorators": True, "paths": {"@shared/*": ["../../shared/*"]}}
    service = (
        "const mark = (...given: unknown[]) => {};\nexport class Tones { constructor(@mark readonly tone = 'base') {} }"
    )
    app.propose(
        {
            "package.json": json.dumps({"type": kind}),
            "apps/api/tsconfig.json": f"// options\n{json.dumps({'compilerOptions': options, 'include': ['src']})}",
            "apps/api/src/build.ts": "import { Tones } from '@shared/tones';\nexport default () => new Tones().tone;",
            "shared/tones.ts": service,
        },
        {"shared/tones.ts": service.replace("base", "head")},
    )
    assert app.both("apps/api/src/build.ts:default") == ["base", "head"]


def test_tsx_is_the_apps_own_or_else_the_named_one_and_javascript_needs_none(app, monkeypatch):
    app.propose({"build.ts": "export const build = () => 1", "build.js": "exports.build = () => 2"})
    monkeypatch.setenv("STORYGATE_TSX", str(app.path / "nowhere"))
    assert app.call("build.js:build") == 2
    with pytest.raises(StorygateError, match="STORYGATE_TSX"):
        app.call("build.ts:build")
    install(app, "node_modules/tsx", {"dist/loader.mjs": "console.log('its own tsx'); process.exit(9)"})
    assert "its own tsx" in app.error("build.ts:build")
