"""The user's machine: files, processes, the sandbox, snapshots and git."""
