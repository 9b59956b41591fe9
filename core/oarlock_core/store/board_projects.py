"""The board's projects and their repositories."""

import os
from pathlib import Path

from msgspec import json

from ..protocol.errors import OarlockError
from ..protocol.stamps import new_id
from ..protocol.tasks import BoardProject, Repository
from .database import Database, Value


class ProjectTable:
    """A repository's landmark is a commit of its, by which it is recognised after a move."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def _projects(self, condition: str, *values: Value) -> list[BoardProject]:
        rows = self._database.run(
            f"SELECT id, name, setup, copy FROM board_projects WHERE {condition} ORDER BY rowid",
            *values,
        )
        return [
            BoardProject(id, name, setup, json.decode(copy), self._select("project_id = ?", id))
            for id, name, setup, copy in rows
        ]

    def _select(self, condition: str, *values: Value) -> list[Repository]:
        rows = self._database.run(
            f"SELECT id, common_dir, checkout FROM repositories WHERE {condition} ORDER BY rowid",
            *values,
        )
        return [
            Repository(id, name_of(common, checkout), common, checkout, os.path.isdir(common))
            for id, common, checkout in rows
        ]

    def all(self) -> list[BoardProject]:
        return self._projects("true")

    def get(self, project_id: str) -> BoardProject:
        if found := self._projects("id = ?", project_id):
            return found[0]
        raise OarlockError("project_not_found")

    def holding(self, common_dir: str) -> BoardProject | None:
        condition = "id = (SELECT project_id FROM repositories WHERE common_dir = ?)"
        return next(iter(self._projects(condition, common_dir)), None)

    def put(self, project: BoardProject) -> None:
        self._database.run(
            "INSERT INTO board_projects VALUES (?1, ?2, ?3, ?4)"
            " ON CONFLICT DO UPDATE SET name = ?2, setup = ?3, copy = ?4",
            project.id,
            project.name,
            project.setup,
            json.encode(project.copy),
        )

    def delete(self, project_id: str) -> None:
        self._database.run("DELETE FROM board_projects WHERE id = ?", project_id)

    def repository(self, repository_id: str) -> Repository:
        if found := self._select("id = ?", repository_id):
            return found[0]
        raise OarlockError("project_not_found")

    def add_repository(self, project_id: str, common_dir: str, checkout: str | None) -> str:
        repository_id = new_id()
        self._database.run(
            "INSERT INTO repositories VALUES (?, ?, ?, ?, NULL)",
            repository_id,
            project_id,
            common_dir,
            checkout,
        )
        return repository_id

    def move_repository(self, repository_id: str, common_dir: str, checkout: str | None) -> None:
        self._database.run(
            "UPDATE repositories SET common_dir = ?, checkout = ? WHERE id = ?",
            common_dir,
            checkout,
            repository_id,
        )

    def remove_repository(self, repository_id: str) -> None:
        self._database.run("DELETE FROM repositories WHERE id = ?", repository_id)

    def landmark(self, repository_id: str) -> str | None:
        found = self._database.column(
            "SELECT landmark FROM repositories WHERE id = ?", repository_id
        )
        return next(iter(found), None)

    def set_landmark(self, repository_id: str, commit: str | None) -> None:
        self._database.run(
            "UPDATE repositories SET landmark = ? WHERE id = ?", commit, repository_id
        )


def name_of(common_dir: str, checkout: str | None) -> str:
    path = Path(checkout or common_dir)
    hidden_in_its_folder = checkout is None and path.name.startswith(".")
    return (path.parent if hidden_in_its_folder else path).name.removesuffix(".git") or "repository"
