"""The board's tables."""

BOARD = """
    CREATE TABLE board_projects (
        id TEXT PRIMARY KEY, name TEXT NOT NULL, setup TEXT NOT NULL, copy BLOB NOT NULL
    );
    CREATE TABLE repositories (
        id TEXT PRIMARY KEY,
        project_id TEXT NOT NULL REFERENCES board_projects ON DELETE CASCADE,
        common_dir TEXT NOT NULL UNIQUE,
        checkout TEXT,
        landmark TEXT
    );
    CREATE TABLE tasks (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        project_id TEXT NOT NULL REFERENCES board_projects ON DELETE CASCADE,
        repository_id TEXT NOT NULL REFERENCES repositories ON DELETE CASCADE,
        lane TEXT NOT NULL DEFAULT '',
        rank REAL NOT NULL DEFAULT 0,
        state TEXT,
        ticket INTEGER,
        folder TEXT,
        card BLOB NOT NULL DEFAULT '',
        body TEXT NOT NULL DEFAULT ''
    );
    CREATE INDEX tasks_by_rank ON tasks (project_id, lane, rank);
    CREATE INDEX tasks_by_state ON tasks (state, ticket);
    CREATE INDEX tasks_by_folder ON tasks (folder);
    CREATE TABLE task_sessions (
        session_id TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
        task_id INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE
    );
    CREATE INDEX task_sessions_by_task ON task_sessions (task_id);
    CREATE TABLE task_files (
        task_id INTEGER NOT NULL REFERENCES tasks ON DELETE CASCADE,
        path TEXT NOT NULL,
        PRIMARY KEY (task_id, path)
    ) WITHOUT ROWID;
    CREATE INDEX task_files_by_path ON task_files (path)
"""
