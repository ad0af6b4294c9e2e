import pytest
from hypothesis import given
from hypothesis import strategies as st

from storygate.errors import StorygateError
from storygate.graders.checks.tracing.rule import TraceTest

RULE = "return { followersOf: user.userHandle };"
ALIASED = "const me = user.userHandle; return { followersOf: me };"


def trace(source, file="access.js"):
    return TraceTest("followersOf", ["user.userHandle", "user.handle"], file).trace(source)


def module(body, top=""):
    return f"{top}\nexport default async function (doc, user) {{\n{body}\n}}"


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]


# N stands for a name, and P for a property access.
BINDINGS = lines("""
    { var N; }
    { let N = 1; }
    { const a = 1, N = 2; }
    { const { N } = doc; }
    { const { a: N } = doc; }
    { const { N = 1 } = doc; }
    { const { a: { b: [, N = 1] } } = doc; }
    { const { ...N } = doc; }
    { const [...N] = doc; }
    { function N() {} }
    { async function* N() {} }
    { class N {} }
    (function N() {});
    (function* N() {});
    (class N {});
    (N => 1);
    (async N => 1);
    ((a, N = 1) => 1);
    ((...N) => 1);
    (({ a: [N] }) => 1);
    ({ go(N) {} });
    ({ set a(N) {} });
    (class { constructor(N) {} });
    (class { static { var N; } });
    try {} catch (N) {}
    try {} catch ({ N }) {}
    for (let N = 0; ; ) {}
    for (const N of doc) {}
    for (var N in doc) {}
    for await (const [N] of doc) {}
    `${(N) => 1}`;
    switch (doc) { case 1: let N; }
""")
TOP_BINDINGS = lines("""
    import N from 'a';
    import * as N from 'a';
    import { N } from 'a';
    import { a as N } from 'a';
    import a, * as N from 'a';
    export const N = 1;
""")
TYPESCRIPT_BINDINGS = lines("""
    enum N { a }
    enum Kind { N }
    enum Kind { 'N' = 1 }
    namespace N { export const a = 1; }
    namespace N.inner.most { export const a = 1; }
    namespace outer.N { export const a = 1; }
    module N { export const a = 1; }
    import N = require('a');
    import N = outer.inner;
    abstract class N {}
    class Box { constructor(private N?: string) {} }
    declare const N: string;
""")
WRITES = lines("""
    P = 1;
    (P) = 1;
    P += 1;
    P ??= 1;
    P &&= 1;
    P++;
    --(P);
    delete P;
    [P] = doc;
    [, [P = 1]] = doc;
    [...P] = doc;
    ({ a: P } = doc);
    ({ a: P = 1 } = doc);
    ({ ...P } = doc);
    for (P of doc) {}
    for (P in doc) {}
    for ([P] of doc) {}
    for ({ a: P } of doc) {}
    doc.a = P = 1;
""")
TYPESCRIPT_WRITES = ["(P as any) = 1;", "P! = 1;", "(<any>P) = 1;", "(P satisfies string)++;"]
PROTECTED = lines(r"""
    user
    me
    \u0075ser
    user.userHandle
    user['userHandle']
    user[`user${'Handle'}`]
    user.user\u{48}andle
    user[doc.key]
    doc.alias.userHandle
    doc.audience.followersOf
    doc.audience['followers' + 'Of']
    arguments[1]
    user.__proto__
""")
# V stands for the value.
SPELLINGS = lines(r"""
    ({ followersOf: V });
    ({ 'followersOf': V });
    ({ "follower\x73Of": V });
    ({ 'follower\163Of': V });
    ({ 'follower\sOf': V });
    ({ followers\u004ff: V });
    ({ ['followersOf']: V });
    ({ [`followersOf`]: V });
    ({ [('followers') + `${'Of'}`]: V });
    { const key = 'followersOf'; ({ [key]: V }); }
    { const followersOf = V; ({ followersOf }); }
    ({ ...doc, followersOf: V });
    doc.audience.followersOf = V;
    doc.audience['followersOf'] = V;
    (class { followersOf = V; });
    (class { static 'followersOf' = V; });
    (<Share followersOf={V} />);
    (<Share {...doc} followersOf={(V)}>a</Share>);
    Object.assign(doc, { followersOf: V });
    Object.fromEntries([['followersOf', V]]);
""")
UNPROVEN = lines(r"""
    ({ get followersOf() { return user.handle; } });
    ({ followersOf() {} });
    (class { followersOf; });
    (<Share followersOf />);
    (<Share followersOf="user.handle" />);
    (<Share followersOf={user.handle} {...doc} />);
    ({ followersOf: user.handle, ...doc });
    ({ followersOf: user.handle, ...(doc.a ? {} : { ...doc }) });
    ({ followersOf: user.handle, [doc.key]: 1 });
    ({ [doc.key]: 1 });
    ({ followersOf: user.handle || doc.owner });
    ({ followersOf: `${user.handle}` });
    ({ followersOf: user.handle.trim() });
    ({ followersOf: doc.user.handle });
    ({ followersOf: user[handle] });
    ({ followersOf: (doc.a, user.handle) });
    ({ followersOf: nowhere });
    { let a = user.handle; ({ followersOf: a }); }
    { var a = user.handle; ({ followersOf: a }); }
    { const a = user.handle, b = a; ({ followersOf: b }); }
    { const a = user; ({ followersOf: a.handle }); }
    { const [a] = user.handle; ({ followersOf: a }); }
    { const { a = user.handle } = doc; ({ followersOf: a }); }
    for (const a of user.handle) ({ followersOf: a });
    { const a = {}; a[doc.key] = 1; doc.audience = a; }
    with (doc) {}
    eval('user = doc');
    globalThis['eval'](doc.code);
    new Function(doc.code)();
    Object.assign(user, doc);
    Object.assign(user, { userHandle: 1 });
    Object['assign'](user, { ...doc });
    Object.assign(...doc);
    Object.assign({ followersOf: user.handle }, doc);
    globalThis.Object.assign(user, doc);
    Object.assign.call(null, user, doc);
    { const { assign } = Object; }
    Object[doc.method](user, doc);
    Object.defineProperty(user, 'userHandle', {});
    Object.defineProperty(doc, 'followersOf', {});
    Object.defineProperties(doc, { followersOf: user.handle });
    Object.setPrototypeOf(user, doc);
    Reflect.set(user, doc.key, 1);
    Reflect.deleteProperty(user, 'userHandle');
    user.__defineGetter__('userHandle', doc.get);
    ({ user } = doc);
    <!-- a
""")
SYNTAX_ERRORS = ["if (", "}", "const a;", "let a; let a;", "(<a></b>);", "try {}", "else {}", "'open", "(1) = 2;"]
HARMLESS = lines("""
    /* user = 1; followersOf: doc.owner */
    ("const user = 1; followersOf: 'x'");
    (`followersOf: user = ${doc.a}`);
    (/followersOf: user = 1/);
    ['followersOf', 'user', 'userHandle'].includes(doc.a);
    doc.user = doc.me = 1;
    ({ user: 1, me() {}, userHandle: doc.a, followersOfAll: 2 });
    ({ user, userHandle: user.userHandle });
    { const { user: a, me: b, followersOf: c, userHandle } = doc; }
    { const { a = user, [user.id]: b } = doc; }
    ((a = user.userHandle) => a);
    user: for (;;) break user;
    (class { user = 1; me() {} #followersOf = 2; });
    if (doc.followersOf !== user.userHandle) throw new Error('no');
    user.seen = true;
    doc.list[0] = doc.list[doc.list.length - 1] = doc[`seen_${doc.id}`] = 1;
    { const tally = {}; tally[doc.kind] = 1; }
    { const rows = []; rows[doc.at] = 1; }
    ({ followersOf: user.handle, ...(doc.a && { b: 1 }), ...(doc.a ? { c: 1 } : null) });
    Object.keys(doc).map(String);
    Object.assign({}, doc, { a: 1 });
    Object.assign(doc, { a: 1 });
    Object.defineProperty(doc, 'a', {});
    doc.eval(arguments.length, typeof user, doc instanceof Object);
    (<user.Card user={user} href="?a=1&b=2">followersOf: user = Tom & Jerry</user.Card>);
""")
TYPES = lines("""
    interface Rule { followersOf: string; user(me: string): void }
    type user = { followersOf: 'a' };
    type Go = (user: string, me: number) => void;
    const go = null as unknown as ((user: string) => void) | (new (me: Object) => void);
    function pick<user>(a: { [me: string]: user }): a is { followersOf: 1 } { return true; }
    declare function load(user: string): void;
    abstract class Base { abstract go(user: string): void; declare followersOf: string; }
    import { user as other } from 'a';
    export { other as me };
""")


@pytest.mark.parametrize("file", ["access.js", "access.tsx", None])
def test_every_binding_of_a_name_on_the_way_fails_and_no_other_does(file):
    forms = [module(f"{form} {ALIASED}") for form in BINDINGS] + [module(ALIASED, form) for form in TOP_BINDINGS]
    if file != "access.js":
        forms += [module(ALIASED, form) for form in TYPESCRIPT_BINDINGS]
    for form in forms:
        assert trace(form.replace("N", "other"), file) is None, form
        for name in ("user", "me", r"\u006de"):
            assert "is bound 2 times" in trace(form.replace("N", name), file).reason, form


@pytest.mark.parametrize("file", ["access.js", "access.ts"])
def test_every_write_on_the_way_fails_and_no_other_does(file):
    for form in WRITES + (TYPESCRIPT_WRITES if file == "access.ts" else []):
        for harmless in ("other", "doc.user"):
            assert trace(module(f"{form.replace('P', harmless)} {ALIASED}"), file) is None, form
        for target in PROTECTED:
            fault = trace(module(f"{form.replace('P', target)} {ALIASED}"), file)
            assert fault and "yntax" not in fault.reason and fault.line == 3, (form, target)


@pytest.mark.parametrize("file", ["access.jsx", "access.tsx"])
@pytest.mark.parametrize("form", SPELLINGS)
def test_every_spelling_of_the_property_is_seen(form, file):
    assert trace(module(form.replace("V", "user.handle")), file) is None
    assert "is given to `followersOf`" in trace(module(f"{form.replace('V', 'doc.owner')} {RULE}"), file).reason


@pytest.mark.parametrize("form", UNPROVEN)
def test_anything_unproven_fails(form):
    assert "yntax error" not in trace(module(f"{form}\n{RULE}")).reason


@pytest.mark.parametrize("form", SYNTAX_ERRORS)
def test_a_syntax_error_fails(form):
    assert "yntax error" in trace(module(f"{form}\n{RULE}")).reason


@pytest.mark.parametrize("file", ["access.js", "access.tsx"])
@pytest.mark.parametrize("form", HARMLESS)
def test_the_same_words_elsewhere_pass(form, file):
    assert trace(module(f"{form} {ALIASED}"), file) is None


@pytest.mark.parametrize("form", TYPES)
def test_types_are_not_code(form):
    assert trace(module(ALIASED, form), "access.ts") is None


@pytest.mark.parametrize(
    "value", ["user?.handle", "user['handle']", "(user!.handle as string)", "(<Me>user).handle satisfies string"]
)
def test_a_path_may_be_wrapped(value):
    assert trace(module(f"return {{ followersOf: {value} }};"), "access.ts") is None


@pytest.mark.parametrize(
    "form",
    [
        "enum Rule { followersOf = 'a' }",
        "enum Rule { followersOf }",
        "class Rule { constructor(readonly followersOf: string) {} }",
        "namespace Rule { export const followersOf = 'a'; }",
    ],
)
def test_typescript_has_more_ways_to_make_a_property(form):
    assert trace(module(RULE, form), "access.ts").line == 1


def test_a_line_separator_does_not_hide_code_in_a_comment():
    for file in ("access.js", "access.ts"):
        for separator in "\r\u2028\u2029":
            assert trace(module(f"// a{separator}user = doc;\n{RULE}"), file)


def test_no_occurrence_and_an_unbound_root_fail():
    assert trace(module("return {};")).reason == "Nothing sets `followersOf`."
    assert "not bound" in trace("export default () => ({ followersOf: user.handle });").reason


def test_a_root_made_in_the_file_is_protected_too():
    assert "user[key]" in trace("const user = {}; user[key] = 1; share({ followersOf: user.handle });").reason


def test_each_step_of_a_longer_path_is_protected():
    rule = TraceTest("owner", ["ctx.user.id"], None)
    assert rule.trace("(ctx) => ({ owner: ctx.user.id })") is None
    assert "ctx.user" in rule.trace("(ctx) => { ctx.user = {}; return { owner: ctx.user.id }; }").reason


@pytest.mark.parametrize("path", ["user.handle()", "this.user", "user[0]", "user."])
def test_a_path_that_could_never_be_proved_is_refused(path):
    with pytest.raises(StorygateError, match="can't be traced"):
        TraceTest("followersOf", [path], None)


@pytest.mark.parametrize("opening, closing", ["()", "[]", ("{a:", "}"), ("a=>", ""), ("1+", "")])
def test_deep_nesting_is_read_to_the_bottom(opening, closing):
    nested = f"doc.a = {opening * 5000}(X = 1){closing * 5000}; {RULE}".replace("=>", " => ")
    assert trace(module(nested)) is None
    assert trace(module(nested.replace("X", "user"))).reason == "`user` is written to."


def test_a_huge_file_is_refused():
    assert "larger than" in trace(module("a;" * 200_000 + RULE)).reason


SURROUNDINGS = ["{ S }", "if (doc) { S }", "(() => { S })();", "try { S } finally {}", "(<a b={() => { S }} />);"]
faults = st.one_of(
    st.builds(str.replace, st.sampled_from(BINDINGS), st.just("N"), st.sampled_from(["user", "me"])),
    st.builds(str.replace, st.sampled_from(WRITES), st.just("P"), st.sampled_from(PROTECTED)),
    st.builds(str.replace, st.sampled_from(SPELLINGS), st.just("V"), st.just("doc.owner")),
)


@given(
    st.lists(st.sampled_from(HARMLESS), unique=True, max_size=5),
    faults,
    st.lists(st.sampled_from(SURROUNDINGS), max_size=4),
    st.integers(0, 5),
)
def test_one_fault_anywhere_in_sound_code_fails_at_its_line(sound, fault, surroundings, place):
    assert trace(module("\n".join([*sound, ALIASED]))) is None
    for surrounding in surroundings:
        fault = surrounding.replace("S", fault)
    body = [ALIASED, *sound[:place], fault, *sound[place:]]
    assert trace(module("\n".join(body))).line == 3 + body.index(fault)


@given(st.lists(st.sampled_from(HARMLESS + UNPROVEN + TYPES + SPELLINGS), max_size=4), st.text(max_size=3), st.data())
def test_damaged_code_gets_an_answer(statements, junk, data):
    source = module("\n".join([*statements, RULE]))
    cut = data.draw(st.integers(0, len(source)))
    source = source[:cut] + junk + source[cut + data.draw(st.integers(0, 8)) :]
    fault = trace(source, None)
    assert "followersOf" in source if fault is None else 1 <= (fault.line or 1) <= source.count("\n") + 1
