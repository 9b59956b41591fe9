from tests.support.calls import run_all
from tests.support.repositories import write_files

from oarlock_core.protocol.entries import ToolCall
from oarlock_core.scripted import Call
from oarlock_core.tools.base import Tool


def test_a_call_runs_where_its_meaning_is_plain(session, project):
    write_files(project, {"a.txt": "before\nOne\n", "my lib/b.md": "inner\n"})
    expected = [
        (Call("bash", command="echo hi", description="Greets", timeout=120_000), "hi"),
        (Call("bash", cmd="sleep 5", timeout=0.1), "timed out after 0.1 s"),
        (Call("bash", command=["bash", "-lc", "echo $((6 * 7))"]), "42"),
        (Call("bash", command=["echo", "a  $b"]), "a  $b"),
        (Call("bash", command="cat b.md", workdir="my lib"), "inner"),
        (Call("bash", command="true; cat b.md # both", cwd=f"{project}/my lib"), "inner"),
        (Call("bash", command="true; touch made", cwd="gone"), "No such file"),
        (Call("Read", file_path="a.txt", offset="2"), "2\tOne"),
        (Call("grep", pattern="one", output_mode="files_with_matches", **{"-i": True}), "a.txt"),
        (Call("grep", pattern="One", include="*.txt", **{"-B": 1, "-A": 0}), "a.txt-1-before"),
        (Call("edit", filePath="a.txt", oldString="One", newString="Two"), "Edited"),
        (Call("update_plan", plan='[{"step": "Go", "status": "In progress"}]'), "Plan updated"),
    ]
    results = run_all(session, *(call for call, _ in expected))
    for (_, words), result in zip(expected, results, strict=True):
        assert words in result["text"]
    assert not (project / "made").exists()
    assert session.snapshot()["plan"]["steps"] == [{"step": "Go", "status": "in_progress"}]


def test_a_commands_title_says_where_it_runs():
    assert ToolCall("1", "bash", {"command": "ls", "workdir": "src"}).subject == "cd src && ls"
    assert ToolCall("1", "bash", {"command": "ls", "cwd": "."}).subject == "ls"


def test_any_other_call_is_told_what_is_valid(session, project):
    wrong_value, unknown, twice = run_all(
        session,
        Call("grep", pattern="a", output="lines"),
        Call("bash", command="touch made", user="root"),
        Call("write", path="made", file_path="other", content=""),
    )
    assert 'output?: "content" | "count" | "files"' in wrong_value["text"]
    assert "`user`. bash takes {command: string" in unknown["text"]
    assert twice["status"] == "failed"
    assert not (project / "made").exists()


def test_an_argument_may_have_the_name_of_a_schemas_keyword():
    class Post(Tool):
        """Posts."""

        name = "post"
        title: str
        default: bool = False

    assert Post.spec().input_schema["properties"] == {
        "title": {"type": "string"},
        "default": {"type": "boolean"},
    }
