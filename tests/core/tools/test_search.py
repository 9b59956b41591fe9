from pathlib import Path

import pytest
from tests.support.calls import answer, bash, run_all
from tests.support.repositories import git, make_repository, write_files

from oarlock_core.scripted import Call
from oarlock_core.workspace import search

FILES = {
    ".gitignore": "build/\n",
    ".github/ci.yml": "needle: 1\n",
    "src/a.ts": "before\nneedle one\nafter\n\n\n\nNEEDLE two\n",
    "src/deep/b.tsx": "needle 中文\r\n",
    "src/odd: name.py": "-dash needle\n",
    "image.bin": b"\0needle",
}
SKIPPED = "Skipped as ignored: build/. Give one as `path` to search it."


@pytest.fixture(params=["ripgrep", "git"])
def texts(request, session, project, tmp_path, monkeypatch):
    if request.param == "git":
        found = search.find_program
        monkeypatch.setattr(search, "find_program", lambda name: name != "rg" and found(name))
    make_repository(project, FILES)
    write_files(project, {"build/out.ts": "needle\n", ".env": "needle=secret\n"})
    write_files(tmp_path, {".gitignore": "*\n"})
    return lambda *calls: [result["text"].split("\n") for result in run_all(session, *calls)]


def test_grep(texts):
    everywhere, around, files, counts, one_file, dash, none, bad = texts(
        Call("grep", pattern="needle"),
        Call("grep", pattern="needle o", context=1),
        Call("grep", pattern="needle", glob="src/**/*.{ts,tsx}", output="files"),
        Call("grep", pattern="needle", path="src", glob="*.ts", output="count", ignore_case=True),
        Call("grep", pattern="aft", path="src/a.ts"),
        Call("grep", pattern="-dash"),
        Call("grep", pattern="secret"),
        Call("grep", pattern="(open"),
    )
    assert everywhere == [
        ".github/ci.yml:1:needle: 1",
        "src/a.ts:2:needle one",
        "src/deep/b.tsx:1:needle 中文",
        "src/odd: name.py:1:-dash needle",
    ]
    assert around == ["src/a.ts-1-before", "src/a.ts:2:needle one", "src/a.ts-3-after"]
    assert files == ["src/a.ts", "src/deep/b.tsx"]
    assert counts == ["src/a.ts:2"]
    assert one_file == ["src/a.ts:3:after"]
    assert dash == everywhere[-1:]
    assert none == [f"[No matches. {SKIPPED}]"]
    assert "clos" in str(bad)


def test_grep_adds_lines_on_one_side(texts):
    after, before = texts(*(Call("grep", pattern="needle o", **{side: 1}) for side in ("-A", "-B")))
    assert after == ["src/a.ts:2:needle one", "src/a.ts-3-after"]
    assert before == ["src/a.ts-1-before", "src/a.ts:2:needle one"]


def test_glob_and_list(texts):
    assert texts(
        Call("glob", pattern="*.{ts,tsx}"),
        Call("glob", pattern="src/*.ts*"),
        Call("glob", pattern="**/*.yml"),
        Call("glob", pattern="deep/**", path="src"),
        Call("glob", pattern="*.rs"),
        Call("list", path="src"),
    ) == [
        ["src/a.ts", "src/deep/b.tsx"],
        ["src/a.ts"],
        [".github/ci.yml"],
        ["src/deep/b.tsx"],
        [f"[No files match. {SKIPPED}]"],
        ["deep/", "a.ts", "odd: name.py"],
    ]


def test_an_ignored_folder_is_searched_when_it_is_named(texts, project):
    write_files(project, {".venv/.gitignore": "*\n", ".venv/lib/build/x.py": "needle\n"})
    assert (
        texts(
            Call("grep", pattern="needle", path=".venv"),
            Call("grep", pattern="needle", glob=".venv/**/*.py"),
            Call("glob", pattern="*.py", path=".venv/lib"),
            Call("glob", pattern="build/*.ts"),
            Call("glob", pattern=f"{project}/build/**"),
        )
        == [[".venv/lib/build/x.py:1:needle"]] * 2
        + [[".venv/lib/build/x.py"]]
        + [["build/out.ts"]] * 2
    )


def test_a_folder_that_ignores_itself_is_searched_outside_a_repository(session, project):
    write_files(project, {".venv/.gitignore": "*\n", ".venv/lib/x.py": "needle\n"})
    assert session.run(Call("grep", pattern="needle", path=".venv"))["text"].endswith("1:needle")


def test_a_tracked_file_is_found_though_it_is_ignored(texts, project):
    write_files(project, {"build/kept [1].ts": "needle\n", "build/kept.bin": b"\0needle"})
    git(project, "--literal-pathspecs", "add", "-f", "build/kept [1].ts", "build/kept.bin")
    assert (
        texts(
            Call("grep", pattern="needle", glob="*.{ts,bin}", output="files"),
            Call("glob", pattern="*.ts"),
        )
        == [["build/kept [1].ts", "src/a.ts"]] * 2
    )


def test_a_search_sees_what_was_ignored_or_linked_earlier_in_its_turn(texts):
    changes = ["true", "echo b.tsx > src/deep/.gitignore", "echo a.ts >> .gitignore"]
    changes.append("ln -s ../build src/linked")
    calls = [
        call
        for number, change in enumerate(changes)
        for call in (bash(change), Call("glob", pattern=f"*.{{ts,tsx,x{number}}}"))
    ]
    sources = ["src/a.ts", "src/deep/b.tsx"]
    assert texts(*calls)[1::2] == [sources] * 3 + [["build/out.ts", *sources]]


def test_a_linked_folder_is_searched_once(texts, project):
    write_files(project, {"shared/c.ts": "needle\n"})
    (project / "src/linked").symlink_to("../shared")
    (project / "src/loop").symlink_to("..")
    (project / "src/alias.ts").symlink_to("../.env")
    assert texts(
        Call("grep", pattern="needle", path="src", glob="*.ts", output="files"),
        Call("grep", pattern="needle", glob="*.ts", output="files"),
        Call("glob", pattern="src/linked/*.ts"),
        Call("glob", pattern="**/linked/*.ts"),
        Call("glob", pattern="alias.*"),
    ) == [["shared/c.ts", "src/a.ts"]] * 2 + [["shared/c.ts"]] * 2 + [["src/alias.ts"]]


def test_a_link_out_of_the_project_is_named_and_takes_a_question(texts, session, project, env):
    write_files(elsewhere := Path(env["HOME"], "elsewhere"), {"a.ts": "faraway"})
    (project / "vendor").symlink_to(elsewhere)
    ((nothing, note),) = texts(Call("grep", pattern="faraway"))
    assert nothing.startswith("[No matches.")
    assert note.startswith("[Links not followed: vendor.")
    card, result = answer(session, Call("glob", pattern="vendor/*.ts"))
    assert (card["headline"], result["text"]) == ("read_outside", f"{elsewhere}/a.ts")


def test_globs_mean_what_was_meant(texts, project):
    names = ("app/[id]/page.tsx", "app/i/page.tsx", "app/(shop)/[...all]/x.js", "src/a.test.ts")
    write_files(project, dict.fromkeys(names, "needle\n"))
    expected = [
        (Call("glob", pattern="app/[id]/*.tsx"), names[:1]),
        (Call("glob", pattern="**/[id]/*.tsx"), names[:1]),
        (Call("glob", pattern="app/[h-j]/*.tsx"), names[1:2]),
        (Call("glob", pattern="app/(shop)/[...all]/*"), names[2:3]),
        (Call("glob", pattern="src/*.ts", path="src"), ("src/a.test.ts", "src/a.ts")),
    ]
    for glob, path, files in [
        ("!*.test.ts,!deep,!*.py", "src", ["src/a.ts"]),
        ("*.ts,*.js", ".", [names[2], "src/a.test.ts", "src/a.ts"]),
        ("*.{ts,js} !*.test.ts", ".", [names[2], "src/a.ts"]),
    ]:
        call = Call("grep", pattern="needle", glob=glob, path=path, output="files")
        expected.append((call, files))
    assert texts(*(call for call, _ in expected)) == [list(files) for _, files in expected]


def test_grep_shows_a_match_far_into_a_line_and_takes_broken_patterns_as_text(texts, project):
    write_files(project, {"min.js": "x" * 3000 + "call(one)" + "y" * 500})
    (far,), (_, note) = texts(Call("grep", pattern="call.one"), Call("grep", pattern="call("))
    assert "xcall(one)y" in far
    assert "plain text" in note


def test_long_results_are_cut_and_say_so(texts, project):
    write_files(project, {f"many/{n:03}.txt": "hay" + "x" * 5000 for n in range(600)})
    found, named, listed = texts(
        Call("grep", pattern="hay"), Call("glob", pattern="*.txt"), Call("list", path="many")
    )
    assert found[-1] == "[Cut here. 600 files match; narrow the search.]"
    assert max(map(len, found)) < 400
    assert named[-1].startswith("[300 more")
    assert listed[-1].startswith("[100 more")


def test_a_search_with_megabytes_of_matches_shows_the_first_files(texts, project):
    lines = "".join(f"hay {n} {'x' * 200}\nstraw\n" for n in range(100))
    write_files(project, {f"many/{n:03}.txt": lines for n in range(400)})
    write_files(project, {"many/ 名\udcff.txt": "hay\n", "many/.env": "hay=secret\n"})
    content, counts = texts(
        Call("grep", pattern="hay", after=1), Call("grep", pattern="hay", output="count")
    )
    assert content[0] == "many/ 名\ufffd.txt:1:hay"
    assert content[1:3] == [f"many/000.txt:1:hay 0 {'x' * 200}", "many/000.txt-2-straw"]
    assert content[201].startswith("many/001.txt:1:")
    assert counts[1:-1] == [f"many/{n:03}.txt:100" for n in range(249)]
    assert content[250:] == counts[250:] == ["[Cut here. 401 files match; narrow the search.]"]


def test_grep_says_what_it_cannot_search(session, project):
    write_files(project, {"late.dat": b"hay stack\n" * 30_000 + b"\0hay\n", "a.bin": b"\0hay"})
    write_files(project, {"flags.txt": "--multiline("})
    counted, named, two_lines, flag = run_all(
        session,
        Call("grep", pattern="hay", output="count"),
        Call("grep", pattern="hay", path="a.bin"),
        Call("grep", pattern="hay\\nstack"),
        Call("grep", pattern="--multiline("),
    )
    assert flag["text"].startswith("flags.txt:1:--multiline(")
    assert counted["text"].startswith("late.dat:")
    assert counted["text"].endswith(" or more; it is binary")
    assert named["text"] == "a.bin is a binary file. Search it with a command."
    assert "within one line" in two_lines["text"]


def test_chinese_is_found_in_gbk_files_too(session, project):
    line = "// 计算订单的总价\n"
    write_files(project, {"new.c": line, "old.c": line.encode("gbk")})
    found, nonsense = run_all(session, Call("grep", pattern="订单"), Call("grep", pattern="璁"))
    assert found["text"] == f"new.c:1:{line}old.c:1:{line}".strip()
    assert nonsense["text"].startswith("[No matches.")
