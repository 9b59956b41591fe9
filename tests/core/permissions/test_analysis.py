import os
import subprocess
import tempfile

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from oarlock_core.permissions import DANGEROUS, TooManyParts, analyse


def kinds(command):
    parts = analyse(command, exists=lambda path: path in (".", "a")).parts
    return {kind for part in parts for kind in part.kinds}


def only_reads(command):
    return kinds(command) <= {"inspect"} and not analyse(command, lambda _: False).writes


READ_ONLY = r"""
ls | wc -l
cd src && grep -rn "a b" . 2>/dev/null | sort | uniq -c | head -5
git status --short; git -C sub log --oneline -5 && git diff HEAD~1 -- a
git branch -a; git stash list; git config user.name; git remote -v
git branch --sort -committerdate; git symbolic-ref --short HEAD; git lfs status; git cherry main
find . -name '*.py' -not -path './x/*'
sed -n 1,20p a 2>&1
echo "rm -rf /" 'git push -f' # rm -rf d
cat $(ls) <(echo a)
"""
NOT_READ_ONLY = r"""
uniq in out
sort -o out in
sort --out=out in
sed -i s/a/b/ a
sed -n 'w out' a
find . -exec touch {} \;
find . -fprint out
find . $MORE
rg --pre ./x a
git -c core.pager=x log
git diff --output=out
git grep -Ox a
git branch new
git branch --sort x new
git symbolic-ref HEAD refs/heads/x
git lfs track x
git config a.b c
git stash
ls > out
ls >& out
{ ls; } >> out
ls | tee out
./ls
PATH=. ls
printf -v PATH .; ls
printf %n PATH; ls
echo ${x:=1}
echo `touch a`
cat <(touch a)
$program
ls (
"""
DANGERS = {
    "delete": r"""
rm -r d
rm -f a
/bin/rm --rec d
\rm d -Rf
"r"m -rf d
rm 2>/dev/null -rf d
env X=1 rm -rf d
env -S 'rm -rf d'
sh -c 'ls; rm -rf d'
bash -lc "sh -c 'rm -rf d'"
eval rm -rf d
ls | xargs rm -r
ls | xargs -I{} sh -c 'rm -rf {}'
sudo -u me timeout -s KILL 5 nice -n 1 command rm -rf d
uv run rm -rf d
time rm -rf d
echo $(rm -rf d)
x=`rm -rf d`
for d in *; do rm -rf "$d"; done
f() { rm -rf d; }; f
find . -delete
find . -exec ls {} \; -exec rm -rf {} +
git clean -fdx
git branch -D x
""",
    "discard": """
git -C . restore a
git --no-pager -c a=b reset --hard
git checkout .
git checkout HEAD -- gone
git -C sub checkout b.py
git switch -f main
git stash drop
""",
    "force_push": """
git push -f
git push origin main --force-with-lease
git push origin +main
git push origin :main
""",
}
NOT_DANGEROUS = """
rm a
git checkout main
git checkout -b new origin/main
git restore --staged a
git reset HEAD~1
git clean -n
git push origin main
git commit -m 'rm -rf d'
"""


def test_commands_that_provably_only_read():
    assert [line for line in READ_ONLY.strip().split("\n") if not only_reads(line)] == []
    assert [line for line in NOT_READ_ONLY.strip().split("\n") if only_reads(line)] == []


@pytest.mark.parametrize("danger", DANGEROUS)
def test_danger_is_seen_through_wrappers_and_flags(danger):
    assert [line for line in DANGERS[danger].strip().split("\n") if danger not in kinds(line)] == []
    assert [line for line in NOT_DANGEROUS.strip().split("\n") if danger in kinds(line)] == []


def test_a_here_document_is_code_only_for_a_shell():
    assert "delete" in kinds("bash <<EOF\nrm -rf d\nEOF")
    assert "delete" in kinds("cat <<EOF\n$(rm -rf d)\nEOF")
    assert only_reads("cat <<'EOF'\n$(rm -rf d)\nEOF")


def test_long_and_deep_commands_are_still_read():
    assert "delete" in kinds("ls\n\\rm -rf d")
    assert "delete" in kinds("rm -rf d" + " && ls" * 1000)
    for command in ("$(" * 500 + ")" * 500, "env " * 5000, "find . -exec " * 200, "eval " * 50):
        assert not only_reads(command)
    assert only_reads("cd a; cat b; " * 200)
    with pytest.raises(TooManyParts):
        kinds("a | " * 25_000 + "a")


def test_text_beyond_ascii_is_read_as_bash_reads_it():
    for code in range(0x4E2D, 0x110000, 0x1000):
        if not 0xD800 <= code < 0xE000:
            assert only_reads(f"echo {{{chr(code)},a}} {{1..{chr(code)}}}")
    analysis = analyse("cd 文档 && cat é.md '说 明' > 输出🙂", lambda _: False)
    assert (analysis.reads[-2:], analysis.writes) == (["文档/说 明", "说 明"], ["文档/输出🙂"])
    assert not only_reads("名=1 ls")  # No variable has such a name, so it is a program's.
    assert only_reads("cat <<结束\n你\n结束")
    assert not only_reads("cat <<结束\n你好\nls '\n结束\nrm -rf d\n'")


@given(st.text())
def test_any_text_can_be_read(text):
    assert all(part.kinds for part in analyse(text, lambda _: False).parts)


# Run for real below, so: no slash, no program but `mark`, and no way out of the folder.
OPENERS = [
    "echo",
    "true",
    ":",
    "echo a",
    "echo $x",
    "echo 'a'",
    'echo "a',
    "echo <<E",
    "echo <<'E'",
]
PIECES = [
    *(" mark", "mark", ";mark", "\nmark", "$(mark)", "`mark`", "<(mark)", ">out", " echo", "\nE\n"),
    *" \n\t\r\f\v\u00a0;&|'\"\\#$`(){}[]!=<>-a中🙂",
    *(
        "中",
        "🙂",
        "&&",
        "||",
        "\\\n",
        "$'",
        "${x",
        "$((",
        "))",
        "<<<",
        "2>&1",
        " #",
        "$x",
        "\\'",
        '\\"',
        "\\ ",
    ),
]
commands = st.builds(
    str.__add__,
    st.sampled_from(OPENERS),
    st.lists(st.sampled_from(PIECES), max_size=7).map("".join),
)


@settings(max_examples=500)
@given(commands)
@example("echo\r#;mark")
@example(":\n\\mark")
@example("echo 'a' \\ #;mark")
@example("echo <<E\n$x`mark`")
@example("echo <<E;mark\nE\n")
@example("echo <<E>out\nE\n")
def test_bash_agrees_that_a_read_only_command_does_nothing(command):
    if only_reads(command):
        with tempfile.TemporaryDirectory() as folder:
            script = f"mark() {{ : > {folder}/ran; }}\n{command}"
            options = {"cwd": folder, "env": {"PATH": folder}, "capture_output": True}
            subprocess.run(["/bin/bash", "-c", script], input=b"", **options)
            assert os.listdir(folder) == []
