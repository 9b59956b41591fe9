import pytest
from tests.support.calls import run_all
from tests.support.repositories import make_repository, write_files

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
    assert none == ["[No matches.]"]
    assert "clos" in str(bad)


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
        ["[No files match.]"],
        ["deep/", "a.ts", "odd: name.py"],
    ]


def test_a_glob_does_not_follow_a_link_out_of_the_project(texts, project, tmp_path):
    write_files(tmp_path, {"elsewhere/a.ts": ""})
    (project / "vendor").symlink_to(tmp_path / "elsewhere")
    assert texts(Call("glob", pattern="vendor/*.ts")) == [["[No files match.]"]]


def test_long_results_are_cut_and_say_so(texts, project):
    write_files(project, {f"many/{n:03}.txt": "hay" + "x" * 5000 for n in range(600)})
    found, named, listed = texts(
        Call("grep", pattern="hay"), Call("glob", pattern="*.txt"), Call("list", path="many")
    )
    assert found[-1] == "[Cut here. 600 files match; narrow the search.]"
    assert max(map(len, found)) < 400
    assert named[-1].startswith("[300 more")
    assert listed[-1].startswith("[100 more")
