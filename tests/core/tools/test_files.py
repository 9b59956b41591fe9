import codecs
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from tests.support.calls import bash, changed, edit, picture, read, run_all, undo, write
from tests.support.driver import CoreProcess
from tests.support.repositories import write_files

from oarlock_core.scripted import Call
from oarlock_core.system.text import replace
from oarlock_core.tools import seen

FRENCH = "# Le café était déjà fermé, à côté de la forêt où nous étions allés\n"
CHINESE = "# 这是一个配置文件，请不要随意修改其中的内容。\n"
SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: codecs.BOM_UTF8 + (CHINESE + text).encode(),
    "no-final-newline": lambda text: text.rstrip().encode(),
    "latin-1": lambda text: (FRENCH + text).encode("latin-1"),
    "gbk": lambda text: (CHINESE + text).encode("gbk"),
    "utf-16-le": lambda text: ("\ufeff" + CHINESE + text).replace("\n", "\r\n").encode("utf-16-le"),
    "utf-16-be": lambda text: ("\ufeff" + FRENCH + text).encode("utf-16-be"),
}


def test_a_file_is_read_edited_and_replaced_as_it_was_saved(session, project):
    write_files(project, {name: save("one\ntwo\nend\n") for name, save in SAVED_AS.items()})
    shown = dict(zip(SAVED_AS, run_all(session, *map(read, SAVED_AS)), strict=True))
    assert shown["crlf"]["text"] == "1\tone\n2\ttwo\n3\tend"
    for name in ("bom", "gbk", "utf-16-le"):
        assert shown[name]["text"] == f"1\t{CHINESE}2\tone\n3\ttwo\n4\tend"
    for name in ("latin-1", "utf-16-be"):
        assert shown[name]["text"].startswith(f"1\t{FRENCH}")

    run_all(session, *(edit(name, "one\ntwo", "one\nnew\n2") for name in SAVED_AS))
    for name, save in SAVED_AS.items():
        assert (project / name).read_bytes() == save("one\nnew\n2\nend\n"), name

    run_all(session, write("crlf", "a\nb\n"), write("utf-16-le", CHINESE + "a\nb\n"))
    for name in ("crlf", "utf-16-le"):
        assert (project / name).read_bytes() == SAVED_AS[name]("a\nb\n")


def test_new_lines_follow_their_neighbours_in_a_mixed_file(session, project):
    write_files(project, {"mixed": b"a\r\nb\r\nc\nd\ne\r\n"})
    session.run(edit("mixed", "a\nb\nc\nd\n", "a\nx\nb\nc\ny\nd\n"))
    assert (project / "mixed").read_bytes() == b"a\r\nx\r\nb\r\nc\ny\nd\ne\r\n"


lines = st.lists(st.tuples(st.text("ab \t", max_size=3), st.sampled_from(["\n", "\r\n"])))


@given(lines, lines, st.text("xy\n", max_size=6))
def test_text_outside_an_edit_is_untouched(before, after, new):
    head, tail = ("".join(map("".join, part)) for part in (before, after))
    result, _ = replace(f"{head}ONE\r\nTWO{tail}", "ONE\nTWO", new, everywhere=False)
    assert result.startswith(head)
    assert result.endswith(tail)
    assert result[len(head) : len(result) - len(tail)].replace("\r", "") == new


def test_text_that_the_encoding_cannot_hold_is_refused(session, project):
    write_files(project, {name: SAVED_AS[name]("one\n") for name in ("latin-1", "gbk")})
    before = picture(project)
    for result in run_all(session, edit("latin-1", "one", "一"), edit("gbk", "one", "😀")):
        assert "cannot hold" in result["text"]
    assert picture(project) == before


def test_spaces_match_tabs_and_nothing_fuzzier_does(session, project):
    write_files(project, {"a.go": "if a {\n\tb(1, 2)\n\t\tc()\n}\n", "twice": "\tx\n\tx\n"})
    results = run_all(
        session,
        edit("a.go", "    b(1,2)", "    z()"),
        edit("twice", "    x", "    y"),
        edit("twice", "x", "y"),
        edit("a.go", "    b(1, 2)\n        c()", "    b()\n        d()\n    e()"),
    )
    assert [result["status"] for result in results] == ["failed", "failed", "failed", "ok"]
    assert "2 times (lines 1, 2)" in results[2]["text"]
    assert (project / "a.go").read_text() == "if a {\n\tb()\n\t\td()\n\te()\n}\n"


def test_modes_and_links_survive_an_edit_and_its_undo(session, project, tmp_path):
    write_files(project, dict.fromkeys(("script", "target", "hard"), "old\n"))
    (project / "script").chmod(0o755)
    (project / "link").symlink_to("target")
    for name in (project / "twin", tmp_path / "far-twin"):
        name.hardlink_to(project / "hard")
    before = picture(project)
    results = run_all(session, *(edit(name, "old", "new") for name in ("script", "link", "hard")))
    assert changed(*results) == ["script", "target", "hard", "twin"]
    assert (project / "script").stat().st_mode & 0o777 == 0o755
    assert (project / "link").is_symlink()
    assert [(project / name).read_text() for name in ("target", "twin")] == ["new\n"] * 2
    assert (tmp_path / "far-twin").read_text() == "old\n"
    undo(session, *results)
    assert picture(project) == before
    assert (project / "hard").stat().st_nlink == 2


def test_a_file_that_changed_since_it_was_read_can_be_edited_but_not_replaced(session, project):
    write_files(project, {"a": "one\ntwo\n", "unread": "mine\n"})
    run_all(session, read("a"), bash("sed -i s/two/formatted/ a"))
    *refused, edited, after_edit = run_all(
        session, write("a", "1\n"), write("unread", "x"), edit("a", "one", "1"), write("a", "")
    )
    assert ["Read it" in result["text"] for result in refused] == [True] * 2
    assert "Other parts of it have changed" in edited["text"]
    assert after_edit["status"] == "failed"
    assert (project / "a").read_text() == "1\nformatted\n"


def test_a_write_never_deletes_what_was_not_seen(session, project):
    lines = "".join(f"line {number}\n" for number in range(1, 3001))
    write_files(project, {"a": lines, "b": lines, "wide": "short\n" + "x" * 6000})
    _, cut, _, _, edited, _, wide = run_all(
        session,
        *(read("a"), write("a", "new")),
        *(read("b"), edit("b", "line 7\n", "seven\n"), write("b", "new")),
        *(read("wide"), write("wide", "new")),
    )
    assert "from offset=2001." in cut["text"]
    assert "from offset=2, column=5001." in wide["text"]
    assert [result["status"] for result in (cut, edited, wide)] == ["failed"] * 3
    assert (project / "a").read_text() == lines
    rest = read("a", offset=2001), read("wide", offset=2, column=5001), read("b", offset=1500)
    run_all(session, *rest, read("b"), *(write(name, "new") for name in ("a", "b", "wide")))
    assert [(project / name).read_text() for name in ("a", "b", "wide")] == ["new"] * 3


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(1, 10)), min_size=1))
def test_a_file_counts_as_seen_once_every_character_was(looks):
    spans, record = [(start, min(10, start + size)) for start, size in looks], None
    for span in spans:
        record = seen.merge(record, seen.part(b"data", 10, [span]))
    covered = {position for span in spans for position in range(*span)}
    assert (record == seen.whole(b"data")) == (len(covered) == 10)


def test_a_near_miss_is_shown_with_its_difference(session, project):
    filler = "".join(f"def other_{number}(name):\n    return name\n" for number in range(2000))
    write_files(project, {"src/greeting.py": filler + "def greet(name):\n    say(“hello”, name)\n"})
    write_files(
        project, {"a.rs": "use {osa, jaro, normalized_distance};\nnormalized_distance(jar, os)"}
    )
    expected = [
        (edit("a.rs", "normalized_distance, jaro, osa}", "x"), "1\tuse {osa"),
        (edit("src/greeting.py", 'say("hello", name)', "x"), "LEFT DOUBLE QUOTATION MARK"),
        (
            edit("src/greeting.py", "def gret(name):\n    say(", "x"),
            "'greet' where you sent 'gret'",
        ),
        (edit("src/greeting.py", "def greet(name):\n  say(", "x"), "4001\tdef greet(name):\n4002"),
        (edit("src/greeting.py", "quite unlike anything", "x"), "Nothing in it is close"),
        (edit("src/greting.py", "a", "b"), "Did you mean src/greeting.py?"),
        (read("greeting.py"), "Did you mean src/greeting.py?"),
        (Call("list", path="srcs"), "Did you mean src?"),
        (Call("grep", pattern="a", path="lib/src"), "Did you mean src?"),
    ]
    results = run_all(session, *(call for call, _ in expected))
    for (_, words), result in zip(expected, results, strict=True):
        assert words in result["text"]


def test_extended_attributes_survive_an_edit_and_its_undo(session, project):
    write_files(project, {"a": "old"})
    os.setxattr(project / "a", "user.origin", b"download")
    result = session.run(edit("a", "old", "new"))
    assert os.getxattr(project / "a", "user.origin") == b"download"
    undo(session, result)
    assert os.getxattr(project / "a", "user.origin") == b"download"


@pytest.mark.parametrize("meanwhile", ["saved", "relinked"])
def test_a_file_that_changed_while_its_approval_was_open_is_refused(core, project, meanwhile):
    write_files(project, {"a": "one\n", "b": "one\n"})
    (project / "link").symlink_to("a")
    session = core.session(project, mode="ask")
    session.begin(edit("link", "one", "two"))
    assert session.prompt()["preview"]["hunks"][0]["lines"] == ["-one", "+two"]
    if meanwhile == "saved":
        write_files(project, {"a": "one\nmine\n"})
    else:
        (project / "link").unlink()
        (project / "link").symlink_to("b")
    before = picture(project)
    session.approve()
    assert "Read it again" in session.results()[0]["text"]
    assert picture(project) == before


def test_awkward_files_get_a_bounded_answer(session, project):
    os.mkfifo(project / "fifo")
    write_files(project, {"binary": b"\x7fELF\0\0\1" * 99, "line": "é" * 2_500_000, "empty": ""})
    with (project / "log").open("wb") as log:
        log.writelines(b"entry %d\n" % number for number in range(1, 100_000))
        log.truncate(2 * 2**30)
    expected = [
        (read("fifo"), "not a regular file"),
        (edit("fifo", "a", "b"), "Not a regular file"),
        (read("binary"), "binary file"),
        (read("line"), "[2,500,000 characters; go on with offset=1, column=50001]"),
        (read("log"), "Go on with offset=2001"),
        (read("log", offset=90_000, limit=1), "90000\tentry 90000\n"),
        (edit("log", "a", "b"), "Larger than"),
        (read("empty"), "empty"),
        (read("."), "binary\nempty\n"),
        (read("missing"), "does not exist. Find it with glob"),
        (read("a\0b"), "NUL"),
        (write("binary/below", "x"), "Not a directory"),
        (Call("read", place="a"), "arguments are wrong"),
    ]
    results = run_all(session, *(call for call, _ in expected))
    for (_, words), result in zip(expected, results, strict=True):
        assert words in result["text"]
        assert len(result["text"]) < 60_000


def test_an_image_is_scaled_down_and_survives_a_damaged_optional_chunk(session, project):
    Image.new("RGB", (9000, 90)).save(project / "wide.png", icc_profile=b"profile")
    whole = (project / "wide.png").read_bytes()
    damaged = whole.replace(b"ICC Profile", b"XCC Profile")
    assert damaged != whole
    write_files(project, {"damaged.png": damaged, "cut.png": whole[:100]})
    wide, mended, cut = run_all(session, read("wide.png"), read("damaged.png"), read("cut.png"))
    assert wide["text"] == mended["text"] == "An image of 2000x20."
    assert cut["status"] == "failed"


def test_the_old_content_is_whole_when_the_disk_fills(model, env, project):
    small_disk = ["bwrap", "--unshare-user", "--uid", "1000", "--dev-bind", "/", "/"]
    small_disk += ["--size", "65536", "--tmpfs", str(project)]
    with CoreProcess(model, env, [*small_disk, "oarlock", "core"]) as core:
        _, *writes, after = run_all(
            core.session(project),
            bash("echo old > plain; echo old > hard; ln hard twin"),
            *(edit(name, "old", "x" * 80_000) for name in ("plain", "hard")),
            Call("write", path="new/folder/file", content="x" * 80_000),
            bash("ls -A; cat plain hard twin"),
        )
    assert ["No space left" in result["text"] for result in writes] == [True] * 3
    assert after["text"].split() == ["hard", "plain", "twin", "old", "old", "old"]


def test_a_large_file_can_be_followed_to_its_end(session, project):
    write_files(project, {"log": ("x" * 1023 + "\n") * 11_000})
    last, past = run_all(session, read("log", offset=11_000), read("log", offset=11_001))
    assert last["text"].endswith("offset=11001.]")
    assert past["text"] == "[The file has 11,000 lines.]"
