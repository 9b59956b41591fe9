"""Secrets in the project and the environment: hidden, asked for, and masked."""

import json
import time
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tests.support.calls import PYTHON, answer, asked, bash, edit, read, run_all, write
from tests.support.driver import CoreThread, until
from tests.support.repositories import git, make_repository, write_files

from oarlock_core.sandbox import MaskedStream, Masks, view
from oarlock_core.sandbox.authorship import REACTION_S
from oarlock_core.sandbox.credentials import looks_secret, may_be_secret
from oarlock_core.scripted import Call

SECRET = "hunter2-made-by-this-test"
TOKEN = "ghp_" + "Zx9" * 12
KEY = f"-----BEGIN PRIVATE KEY-----\ntoken{'Qm7' * 20}\n-----END PRIVATE KEY-----\n"
HIDDEN = "sandbox hides this file"


def stored_text(env):
    databases = Path(env["OARLOCK_HOME"]).glob("*.db*")
    outputs = Path(env["OARLOCK_HOME"]).glob("scratch/*/output/*")
    return b"".join(path.read_bytes() for path in (*databases, *outputs))


def test_a_search_of_the_project_finds_no_secret(session, project, nothing_leaks):
    nothing_leaks(SECRET, TOKEN, "Qm7Qm7")
    make_repository(project, {".gitignore": "local/\n", "app.py": "token = read()\n"})
    git(project, "remote", "add", "origin", f"https://me:{TOKEN}@git.test/shop.git")
    secrets = {
        ".npmrc": f"registry=http://npm.test/\n//npm.test/:_authToken={SECRET}\n",
        "prod.tfvars": f'token = "{SECRET}"\n',
        "server.pem": KEY,
        "local/settings.json": json.dumps({"api_token": SECRET}),
        "local/notes.txt": f"my token is {TOKEN}\n",
    }
    write_files(project, secrets)
    searched, _, by_tool, _, remote, config, settings = run_all(
        session,
        bash("grep -rn token . --exclude-dir=hooks"),
        bash("cat .git/config local/* *.pem | base64 -w0 | base64 -d"),
        Call("grep", pattern="token"),
        Call("grep", pattern="token", path="local"),
        bash("git remote -v"),
        Call("grep", pattern="url", path=".git"),
        bash("cat .npmrc"),
    )
    assert (searched["text"], by_tool["text"]) == (
        "./app.py:1:token = read()",
        "app.py:1:token = read()",
    )
    assert "https://git.test/shop.git" in remote["text"]
    assert "https://me:[masked " in config["text"]
    assert settings["text"] == "registry=http://npm.test/"
    for name in (*secrets, ".git/config"):
        assert answer(session, read(name), "deny")[0]["headline"] == "read_secret", name


@pytest.mark.parametrize(
    ("name", "text", "is_secret"),
    [
        (".env.local", "A=1", True),
        ("secrets.yaml", "a: b", True),
        ("terraform.tfstate", "{}", True),
        ("id_ed25519", "", True),
        ("db.yml", "url: postgres://me:s3cr3tpass@db/x", True),
        ("app.toml", 'api_key = "a81f0c77d2e94b"', True),
        ("dump.txt", "AKIA" + "ABCDEFGH12345678", True),
        (".env.example", f"A={TOKEN}", False),
        ("id_ed25519.pub", "ssh-ed25519 AAAA", False),
        ("ca.pem", "-----BEGIN CERTIFICATE-----", False),
        ("test_login.py", f"TOKEN = '{TOKEN}'", False),
        ("secrets.py", "import os", False),
        (
            "compose.yml",
            "url: postgres://postgres:postgres@db/x\npassword: ${DB_PASSWORD_1}",
            False,
        ),
        ("en.json", '{"password": "Enter your password", "token": "Personal-access-token"}', False),
        ("package.json", '{"jsonwebtoken": "^9.0.0-beta.12"}', False),
        ("tasks.txt", "the task-runner-with-a-very-long-name-of-2024", False),
        (".npmrc", "save-exact=true", False),
    ],
)
def test_a_secret_is_known_by_its_name_or_its_content(name, text, is_secret):
    assert (may_be_secret(name) and looks_secret(name, text)) == is_secret


def test_tracked_files_and_installed_packages_are_no_secrets(session, project):
    make_repository(project, {"tests/key.pem": KEY})
    write_files(project, {"node_modules/a/key.pem": KEY, "env/pyvenv.cfg": "", "env/a/.env": "A=1"})
    names = ["tests/key.pem", "node_modules/a/key.pem", "env/a/.env"]
    results = run_all(session, bash(f"cat {' '.join(names)}"), *map(read, names))
    assert results[0]["text"] == f"{KEY}{KEY}A=1"


def test_what_the_agent_wrote_is_no_secret_until_the_user_adds_to_it(core, session, project):
    *_, shown = run_all(
        session,
        write(".env", "A=1\n"),
        bash("echo B=2 > .env.test; sed -i s/1/3/ .env"),
        bash(f"{PYTHON} -c \"import os; os.mkdir('c'); open('c/k.' + 'pem', 'w').write('C')\""),
        bash("cat .env .env.test c/*"),
    )
    assert shown["text"] == "A=3\nB=2\nC"
    write_files(project, {".env": f"A={SECRET}\n"})
    assert HIDDEN in core.session(project).run(bash("cat .env"))["text"]


@pytest.mark.parametrize(
    ("command", "name", "text", "background"),
    [
        ("true", "new.env", SECRET, False),
        (". ./.env", ".env", f"API_KEY={SECRET}", False),
        (". ./.env", ".env", SECRET, True),
        ("true", "secrets.yaml", f"password: {SECRET}", False),
        ("cat config.json", "config.json", json.dumps({"api_key": SECRET}), False),
        ("cp .env new.env", "new.env", f"GITHUB={TOKEN}", False),
        ("mkdir app", "app/.env", f"API_KEY={SECRET}", True),
    ],
)
def test_a_secret_that_the_user_saves_during_a_command_is_hidden(
    session, project, command, name, text, background
):
    write_files(project, {"config.json": "{}"})
    run_all(session, write(".env", "API_KEY=\n"), write("secrets.yaml", "password:\n"))
    waiting = "touch started; until [ -e done ]; do sleep 0.01; done"
    session.begin(bash(f"{command}; {waiting}", background=background))
    until((project / "started").exists)
    write_files(project, {name: text})
    write_files(project, {"done": ""})
    session.wait()
    until(lambda: not session.status()["jobs"])
    assert HIDDEN in session.run(bash(f"cat {name}"))["text"]


def test_a_file_that_a_command_made_is_hidden_once_the_user_fills_it_in(session, project):
    write_files(project, {".env.example": "API_KEY=changeme\n"})
    making = "cp .env.example .env; echo 'token: HERE' > secrets.yaml; touch started"
    waiting = "until [ -e done ]; do sleep 0.01; done; cp .env.example kept.env"
    session.begin(bash(f"{making}; {waiting}; true"))
    until((project / "started").exists)
    time.sleep(REACTION_S + 0.1)
    write_files(project, {".env": f"API_KEY={SECRET}\n", "secrets.yaml": f"token: {SECRET}\n"})
    write_files(project, {"done": ""})
    assert "saved meanwhile: .env, secrets.yaml." in session.results()[0]["text"]
    shown = session.run(bash("cat .env secrets.yaml kept.env"))["text"]
    assert (shown.count(HIDDEN), "changeme" in shown) == (2, True)


def test_the_model_hears_of_a_secret_that_appeared_during_a_job(session, project, model):
    session.run(bash("touch started; until [ -e done ]; do sleep 0.01; done", background=True))
    write_files(project, {".env": SECRET})
    write_files(project, {"done": ""})
    until(lambda: not session.status()["jobs"])
    session.run(bash("true"))
    assert b"saved meanwhile: .env." in model.bodies[-1]


def test_what_a_named_script_makes_is_the_agents(session, project):
    script = 'echo "api_key: a$(($1 * 7))b0c1d2e3f4" > fixture.yaml; seq 9 > dev.key'
    template = {".env.example": "API_KEY=changeme\n"}
    write_files(project, {"gen.sh": f"{script}; cp .env.example .env", **template})
    write_files(project, {"again.sh": "sh gen.sh 6"})
    generating = bash("sh gen.sh 5"), bash("sh again.sh")
    *_, shown = run_all(session, *generating, bash("cat .env fixture.yaml dev.key"))
    assert shown["text"].startswith("API_KEY=changeme\napi_key: a42b0c1d2e3f4\n1\n")


@pytest.mark.parametrize("background", [False, True])
def test_a_running_command_that_prints_a_key_just_saved_is_masked(
    session, project, nothing_leaks, background
):
    nothing_leaks(SECRET)
    script = "touch started; until [ -e done ]; do sleep 0.01; done; cat .env; touch said"
    write_files(project, {"serve.sh": script + "; sleep 600" * background})
    session.begin(bash("sh serve.sh", background=background))
    until((project / "started").exists)
    if background:
        session.wait()
    write_files(project, {".env": f"API_KEY={SECRET}\n"})
    write_files(project, {"done": ""})
    if background:
        until((project / "said").exists)
        session.begin(Call("job", id=session.status()["jobs"][0]["id"]))
    assert "API_KEY=[masked API_KEY]" in session.results()[0]["text"]


def test_credentials_that_a_command_makes_or_keeps_are_the_agents(session, project):
    write_files(project, {".env.example": "DB_PASSWORD=postgres\n"})
    *_, shown = run_all(
        session,
        write("secrets.yaml", "password: made-up-1\nport: 1\n"),
        bash("cp .env.example .env; sed -i 's/: 1/: 2/' *.yaml; seq -s '' 1 20 | tee k.pem"),
        bash('echo "SECRET_KEY=$((6 * 7))" >> .env; seq -s "" 2 20 | tee k.pem'),
        bash("sed -i s/postgres/other/ .env"),
        bash("cat .env secrets.yaml k.pem"),
    )
    assert HIDDEN not in shown["text"]
    assert "other\nSECRET_KEY=42\npassword: made-up-1\nport: 2\n2345" in shown["text"]


def test_no_command_turns_a_secret_into_an_ordinary_file(own_env, model, project, nothing_leaks):
    nothing_leaks(SECRET[::-1])
    make_repository(project, {"api/app.py": ""})
    write_files(project, {"api/conf/.env": SECRET})
    show = bash("chmod 755 api/conf; rev api/conf/.env")
    with CoreThread(model) as core:
        session = core.session(project)
        for command in ("mv api/conf/.env a", "mv api b", "ln api/conf/.env c", "rm -r api/conf"):
            assert session.run(bash(command))["status"] == "failed", command
        assert answer(session, bash("git add -f api/conf/.env"))[1]["status"] == "ok"
        run_all(session, show, bash("touch api/CACHEDIR.TAG"), show)
    with CoreThread(model) as core:
        run_all(core.session(project), show, bash("chmod 0 api/conf"), show)
    (project / "api/conf").chmod(0o755)
    assert (project / "api/conf/.env").read_text() == SECRET


def test_files_still_move_in_and_out_of_a_folder_that_holds_a_secret(session, project):
    write_files(project, {"api/conf/.env": SECRET, "api/a": ""})
    assert (
        session.run(bash(f"{PYTHON} -c \"import os; os.rename('api/a', 'a')\""))["status"] == "ok"
    )


def test_git_leaves_secrets_out(session, project, home):
    make_repository(project, {})
    write_files(home, {".config/git/ignore": "*.swp\n"})
    write_files(project, {"a b/.env": SECRET, "new": "", "new.swp": ""})
    assert answer(session, bash("git add -A"))[1]["status"] == "ok"
    assert git(project, "ls-files") == "new"


def test_a_huge_project_is_protected_like_any_other(session, project, nothing_leaks):
    nothing_leaks(SECRET)
    make_repository(project, {".gitignore": "vendor/\n"})
    clone = make_repository(project / "vendor/a/b/c/d/e/f/clone", {"a": ""})
    write_files(project, {"services/api/app/.env": SECRET})
    for number in range(500):
        with open(project / f"services/{number}.bin", "wb") as sparse:
            sparse.truncate(9 * 2**20)
    script = f"import shutil; shutil.rmtree('{clone}/.git')"
    session.client.call("settings.update", undo_budget_mb=1)
    results = run_all(
        session,
        bash("cat services/api/app/.env"),
        bash(f'{PYTHON} -c "{script}"'),
        bash(f"{PYTHON} -c \"open('{clone}/.git/hooks/pre-commit', 'w')\""),
    )
    assert [result["status"] for result in results] == ["ok", "failed", "failed"]
    assert git(clone, "status", "--short") == ""


def test_thousands_of_secrets_are_hidden_by_folder(session, project, nothing_leaks):
    nothing_leaks(SECRET)
    count = 10 * view.MAX_PROTECTED
    write_files(project, {f"keys/{n}/a.key": SECRET for n in range(count)} | {"a": "plain"})
    assert session.run(bash("cat a; cat keys/*/* 2>/dev/null; true"))["text"] == "plain"


def test_a_variable_is_named_asked_for_and_masked(session, env, model, monkeypatch, nothing_leaks):
    nothing_leaks(SECRET)
    monkeypatch.setenv("DATABASE_URL", f"postgres://me:{SECRET}@localhost/db")
    test = f"{PYTHON} -c \"import os; u = os.environ['DATABASE_URL']; print(len(u), u, u[14:-13])\""
    assert "withheld the variable DATABASE_URL" in session.run(bash(test))["text"]
    assert "DATABASE_URL" in json.dumps(model.requests[0]["messages"])
    card, result = answer(session, bash(test, access={"variables": ["DATABASE_URL"]}))
    assert asked(card) == {("read_variable", "DATABASE_URL")}
    assert result["text"] == "52 [masked DATABASE_URL] [masked DATABASE_URL]"
    assert session.run(bash(test))["status"] == "failed"
    assert SECRET.encode() not in stored_text(env)


def test_a_card_for_a_host_and_a_secret_leads_with_the_secret(session, project):
    write_files(project, {".env": f"API_KEY={SECRET}"})
    call = bash("true", access={"hosts": ["api.test"], "read_paths": [".env"]})
    assert answer(session, call, "deny")[0]["headline"] == "read_secret"


def test_the_models_key_cannot_be_asked_for(session):
    call = bash("echo [$ANTHROPIC_API_KEY]", access={"variables": ["ANTHROPIC_API_KEY"]})
    assert session.run(call)["text"] == "[]"


def test_an_env_file_is_named_asked_for_and_masked(session, project, env, nothing_leaks):
    nothing_leaks(SECRET)
    text = f"API_KEY={SECRET}\nDB_PASSWORD=postgres\nMODE=test\n"
    script = "s = dict(l.split('=') for l in open('.env').read().split() if '=' in l)\n"
    script += "print(s['API_KEY'], s['DB_PASSWORD'], s['MODE'])\nprint(s['API_KEY'] * 9999)"
    write_files(project, {".env": text, "check.py": script, "db.py": "import postgres"})
    assert "sandbox hides .env" in session.run(bash(f"{PYTHON} check.py"))["text"]
    call = bash(f"{PYTHON} check.py | tee log.out", access={"read_paths": [".env"]})
    card, result = answer(session, call)
    assert asked(card) == {("read_secret", ".env")}
    assert result["text"].startswith("[masked API_KEY] [masked DB_PASSWORD] test\n")
    log, source = run_all(session, read("log.out", limit=1), read("db.py"))
    assert ("[masked API_KEY]" in log["text"], source["text"]) == (True, "1\timport postgres")

    assert "API_KEY=[masked API_KEY]" in answer(session, read(".env"), "session")[1]["text"]
    card, result = answer(session, edit(".env", "MODE=test", "MODE=live"))
    assert SECRET not in json.dumps([card, result])
    refused = session.run(write(".env", "API_KEY=[masked API_KEY]\n"))
    assert (refused["status"], "edit" in refused["text"]) == ("failed", True)
    assert (project / ".env").read_text() == text.replace("=test", "=live")
    assert SECRET.encode() not in stored_text(env)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_secret_as_people_save_it_is_hidden_and_masked_whole(session, project, encoding):
    text = f"\ufeff[db]\r\ntoken={SECRET}\r\npassword = correct horse battery # mine\r\n"
    (project / "db.ini").write_bytes(text.encode(encoding))
    assert HIDDEN in session.run(bash("cat db.ini"))["text"]
    call = bash("tr -d '\\r' < db.ini", access={"read_paths": ["db.ini"]})
    for _, result in (answer(session, call), answer(session, read("db.ini"))):
        shown = result["text"].replace("\0", "")
        assert "[masked token]" in shown
        assert ("[masked password]" in shown, "horse" in shown) == (True, False)


@given(
    st.lists(st.text("ab", min_size=4, max_size=7), min_size=1, max_size=3),
    st.lists(st.text("ab\n", max_size=9), max_size=8),
)
def test_no_way_of_splitting_output_lets_a_value_through(values, pieces):
    masks, output = Masks(dict.fromkeys(values, "X")), bytearray()
    stream = MaskedStream(masks, output.extend)
    for piece in pieces:
        stream.add(piece.encode())
    stream.close()
    assert output.decode() == masks.text("".join(pieces))
