import json
import re
import shlex

from tests.support.board import held, shell
from tests.support.calls import bash
from tests.support.driver import until
from tests.support.peers import actor
from tests.support.repositories import commit, git
from tests.support.rooms import propose

from oarlock_core.scripted import Failure, Reply


def card(title, *after, check=None):
    return {"title": title, "after": after, "checks": [check or f"test -f {title}"]}


def plan(room, team, *cards):
    team.script("lead", *propose(*cards))
    room.say("Here is the goal.")


def steps(goal):
    return {each["title"]: each["step"] for each in goal["cards"]}


def test_cards_land_on_one_branch_after_two_reviews_at_most_and_run_no_hook(
    room, team, repository, tmp_path
):
    for name in ("pre-commit", "post-checkout", "post-merge", "reference-transaction"):
        hook = repository / ".git/hooks" / name
        hook.write_text(f"#!/bin/sh\necho {name} >> {tmp_path}/hooks\n")
        hook.chmod(0o755)
    team.script("a", *shell("echo 1 > a"), *shell("echo 2 > a"), *shell("echo 3 > a"))
    team.script("review a", *["`a:1` is too small.\n[changes]"] * 3)
    team.script("b", *shell("cp a b"))
    plan(room, team, card("a"), card("b", "a"))
    assert (team.requests("a"), git(repository, "branch")) == ([], "* main")

    team.script("lead", "All done.")
    goal = room.carry_out()
    assert (goal["state"], git(repository, "show", f"{goal['branch']}:b")) == ("done", "3")
    assert len(team.requests("review a")) == 2
    reviewer = {"session_id": room.posts("changes")[0]["session_id"]}
    assert room.core.call("task.repository_of_session", **reviewer)["checkout"] == str(repository)
    assert "is too small" in json.dumps(team.requests("a")[-1])
    assert "not reviewed again" in json.dumps(team.requests("lead")[-1])
    assert room.said()[-1] == ("lead", "All done.")
    (item,) = room.core.call("inbox.list")["items"]
    assert (item["ending"]["verified"], item["ending"]["cost"]) == (True, goal["cost"])
    assert git(repository, "rev-list", "--count", "main") == "1"

    whole = room.core.call("goal.card", goal_id=goal["id"])
    until(lambda: room.cards()["The goal"]["work"]["verified"], "the branch's checks")
    assert not (tmp_path / "hooks").exists()
    room.core.call("task.merge", task_id=whole)
    assert (repository / "b").read_text() == "3\n"
    assert "post-merge" in (tmp_path / "hooks").read_text()


def test_a_card_that_breaks_a_landed_one_goes_back_to_its_builder(room, team, repository):
    release, slow = held("touch b stray")
    team.script("a", *shell("touch a"))
    team.script("b", *slow, *shell("rm stray"))
    plan(room, team, card("a", check="test -f a && ! test -e stray"), card("b"))
    room.start()
    until(lambda: room.posts("card_landed"), "the first card")
    release.set()
    room.settle()
    goal, (returned,) = room.goal(), room.posts("card_returned")
    assert not goal["cost_is_partial"]  # Though a request was open as the first card landed.
    assert (goal["state"], returned["problem"]["code"]) == ("done", "merge_checks_failed")
    assert git(repository, "ls-tree", "--name-only", goal["branch"]).split() == [
        "a",
        "app.txt",
        "b",
    ]


def test_a_failure_holds_back_only_what_depends_on_it_and_the_goal_can_go_on(room, team):
    team.script("a", Failure(401, "no"), *shell("touch a"))
    for title in "bc":
        team.script(title, *shell(f"touch {title}"))
    plan(room, team, card("a"), card("b", "a"), card("c"))
    goal = room.carry_out()
    assert (goal["state"], steps(goal)) == (
        "unfinished",
        {"a": "failed", "b": "waiting", "c": "landed"},
    )
    whole = room.core.call("goal.card", goal_id=goal["id"])
    until(lambda: room.cards()["The goal"]["work"]["verified"], "the branch's checks")
    assert room.carry_out()["state"] == "done"
    assert len(team.requests("c")) == 2
    assert [item["title"] for item in room.core.call("inbox.list")["items"]] == ["The goal"]

    task = room.core.call("task.get", task_id=whole)["task"]
    assert task["checks"] == [f"test -f {title}" for title in "cab"]
    assert room.core.call("goal.card", goal_id=goal["id"]) == whole
    until(lambda: room.cards()["The goal"]["work"]["verified"], "all the checks")
    room.core.call("task.merge", task_id=whole)
    assert task["description"] == "- c\n- a\n- b"
    assert room.core.call("inbox.list")["items"] == []


def test_a_goal_goes_on_after_its_first_part_was_merged(room, team, repository, oarlock):
    team.script("a", *shell("echo first > a; touch draft"))
    team.script("b", Failure(401, "no"), *shell("touch b; echo second > a; rm draft"))
    plan(room, team, card("a"), card("b", "a"))
    assert room.carry_out()["state"] == "unfinished"
    assert oarlock("room", "merge").returncode == 0
    assert "No goal" in oarlock("room", "merge").stderr
    assert room.carry_out()["state"] == "done"
    review = shlex.split(re.search(r"git (diff .*)", oarlock("room", "read").stderr)[1])
    assert git(repository, *review, "--name-only", "--no-renames").split() == ["a", "b", "draft"]
    assert oarlock("room", "merge").returncode == 0
    assert git(repository, "ls-files").split() == ["a", "app.txt", "b"]
    assert (repository / "a").read_text() == "second\n"
    whole = room.core.call("task.get", task_id=room.goal()["task_id"])["task"]
    assert whole["description"] == "- b"


def test_a_goal_goes_on_after_its_first_part_was_squashed_by_hand(room, team, repository, oarlock):
    team.script("a", *shell("touch a draft; echo first > a"))
    team.script("b", Failure(401, "no"), *shell("rm draft"))
    plan(room, team, card("a"), card("b", "a", check="true"))
    git(repository, "merge", "--squash", room.carry_out()["branch"])
    commit(repository, {"app.txt": "and a line of the user's\n"})
    commit(repository, {"a": "the user's\n"})
    whole = room.core.call("goal.card", goal_id=room.carry_out()["id"])
    until(lambda: room.cards()["The goal"]["work"]["verified"], "the branch's checks")
    changes = room.core.call("task.review", task_id=whole)["files"]
    assert [(file["path"], file["kind"]) for file in changes] == [("draft", "deleted")]
    assert oarlock("room", "merge").returncode == 0
    assert git(repository, "ls-files").split() == ["a", "app.txt"]
    assert (repository / "a").read_text() == "the user's\n"


def test_builder_and_reviewer_hear_the_user_and_each_other(room, team, release):
    touching = Reply(calls=[bash("touch a")], hold=release)
    team.script("a", touching, "Made a.", "That comment is wrong.")
    team.script("review a", "Hm.", "Rename it.\n[changes]")
    team.script("b", "I cannot tell what b is.")
    team.script(
        "lead", *propose(card("a"), card("b", "a", check="true")), "#1 in red, I say.", "Noted."
    )
    room.say("Here is the goal.")
    room.start()
    until(lambda: team.requests("a"))
    room.post("Make #1 blue.")
    until(lambda: len(room.said()) == 3, "the lead's answer")
    room.post("Use tabs.")
    until(lambda: len(room.said()) == 5, "the lead's second answer")
    release.set()
    room.settle()
    built, reviewed = team.requests("a"), team.requests("review a")
    assert "Make #1 blue." in json.dumps(built[1])
    assert "Make #1 blue." in json.dumps(reviewed[0])
    for request in (built[1], reviewed[0], team.requests("b")[0]):
        assert "Use tabs." in json.dumps(request)
    assert "in red" not in json.dumps([built, reviewed])
    assert "blue" not in json.dumps(team.requests("b"))
    assert [post["text"] for post in room.posts("changes")] == ["Rename it."]
    assert "That comment is wrong." in json.dumps(reviewed[-1])
    assert room.said()[-1] == ("builder", "#2: I cannot tell what b is.")


def test_a_card_that_changed_nothing_is_checked_on_the_branch_as_it_has_become(
    room, team, repository, release
):
    team.script("a", *shell("touch a stray"))
    team.script("b", Reply("That holds already.", hold=release), *shell("rm stray"))
    team.script("c", "So does that.")
    team.script("d", *shell("touch d"))
    nothing = card("b", check="! test -e stray"), card("c", "b", check="true")
    plan(room, team, card("a"), *nothing, card("d", "c"))
    room.start()
    until(lambda: room.posts("card_landed"), "the first card")
    release.set()
    room.settle()
    goal = room.goal()
    assert (goal["state"], goal["verified"]) == ("done", True)
    files = git(repository, "ls-tree", "--name-only", goal["branch"])
    assert files.split() == ["a", "app.txt", "d"]
    assert (len(team.requests("review b")), team.requests("review c")) == (1, [])


def test_an_external_agent_can_talk_and_review(room, team, tmp_path):
    log, script = tmp_path / "agent.log", json.dumps([["say", "Fine by me. [approve]"]])
    room.core.call("external.save", agent=actor(log, AGENT_SCRIPT=script))
    room.core.call("teammate.save", teammate_id="reviewer", model="agent/actor")
    room.say("@reviewer are you there?")
    assert room.said()[-1] == ("reviewer", "Fine by me. [approve]")
    assert "You are @reviewer" in log.read_text()
    assert '["mode", "plan"]' in log.read_text()
    team.script("a", *shell("touch a"))
    plan(room, team, card("a"))
    assert room.carry_out()["state"] == "done"
    assert [post["text"] for post in room.posts("approved")] == ["Fine by me."]


def test_the_cap_is_on_the_whole_goal(room, team, model, refusal):
    for title in "ab":
        team.script(title, *shell(f"touch {title}"))
    plan(room, team, card("a"), card("b", "a"))
    assert refusal(room.start, max_cost=0).code == "bad_params"
    before = len(model.requests)
    goal = room.carry_out(max_cost=0.0001)
    assert (goal["state"], len(model.requests) - before) == ("capped", 1)
    assert refusal(room.start, max_cost=0.0001).code == "goal_cap_spent"
    resumed = room.carry_out(max_cost=5)
    assert (resumed["state"], resumed["cost"] > goal["cost"]) == ("done", True)


def test_going_on_adds_the_first_cap_and_names_the_whole(room, team):
    team.script("a", *(Reply(calls=[bash(f"touch {number}")]) for number in range(100)))
    plan(room, team, card("a"))
    goal = room.carry_out(max_cost=0.02)
    for _ in range(2):
        spent, goal = goal["cost"], room.carry_out()
        assert (goal["state"], goal["max_cost"]) == ("capped", round(spent + 0.02, 2))
        assert goal["cards"][0]["problem"]["params"] == {"limit": f"{goal['max_cost']:.2f}"}


def test_the_user_edits_a_proposal_and_stops_its_work(room, team, repository, refusal, release):
    team.script("Renamed", Reply("Working.", hold=release))
    plan(room, team, card("a"), card("b", "a"), card("c"))
    a, b, _ = room.core.call("goal.get", goal_id=room.goal()["id"])["plans"]
    assert refusal(room.start, plans=[a | {"after": [b["task_id"]]}, b]).code == "after_cycle"
    assert refusal(room.start, plans=[a | {"assignee": "x"}, b]).code == "teammate_unknown"
    assert (git(repository, "branch"), room.goal()["state"]) == ("* main", "proposed")

    room.start(plans=[a | {"title": "Renamed", "assignee": "lead"}, b])
    until(lambda: team.requests("Renamed"))
    assert "You are @lead" in json.dumps(team.requests("Renamed"))
    assert sorted(room.cards()) == ["Renamed", "b"]
    archive = {"teammate_id": "lead", "archived": True}
    assert refusal(room.core.call, "teammate.save", **archive).code == "teammate_busy"
    assert room.core.call("inbox.stop_all") == 1
    assert (room.goal()["state"], room.cards()["Renamed"]["work"]["state"]) == ("stopped",) * 2

    room.core.call("task.delete", task_id=b["task_id"])
    team.script("Renamed", *shell("touch a"))
    assert steps(room.carry_out()) == {"Renamed": "landed", "b": "failed"}
    assert room.posts("card_failed")[0]["problem"]["code"] == "task_not_found"


def test_accepting_adopts_the_suggested_set_up(room, team, repository, oarlock):
    (repository / "package-lock.json").write_text("{}")
    team.script("a", Failure(401, "no"))
    plan(room, team, card("a"))
    assert "for each worktree: npm ci" in oarlock("room", "read").stdout
    oarlock("room", "accept", "--no-setup", "--wait")
    assert oarlock("task", "setup").stdout == ""
    oarlock("room", "accept", "--wait")
    assert oarlock("task", "setup").stdout == "npm ci\n"


def test_the_command_line_takes_a_goal_from_post_to_merge(room, team, oarlock, repository):
    team.script("lead", *propose(card("a")), "Finished.")
    team.script("a", *shell("touch a"))
    posted = oarlock("room", "post", "-", "--wait", input="\ufeffAdd a.\r\nPlease.\r\n")
    assert (posted.returncode, room.said()) == (0, [("user", "Add a.\nPlease.")])
    assert "$ test -f a" in posted.stdout
    assert "No goal" in oarlock("room", "merge").stderr
    room.core.call("settings.update", mode="ask")
    accepted = oarlock("room", "accept", "--wait")
    assert (accepted.returncode, room.goal()["mode"]) == (0, "auto")
    assert f"git diff main...{room.goal()['branch']}" in accepted.stderr
    assert "oarlock room merge" in accepted.stderr
    read = oarlock("room", "read").stdout
    assert "#1 a (landed)" in read
    assert "reviewer approves #1" in read
    assert read.rstrip().endswith("Finished.")
    assert (oarlock("room", "merge").returncode, (repository / "a").exists()) == (0, True)
    assert "room merge" not in oarlock("room", "read").stderr
    refused = oarlock("room", "post", "@nobody hello")
    assert refused.returncode
    assert "lead, builder, reviewer" in refused.stderr
