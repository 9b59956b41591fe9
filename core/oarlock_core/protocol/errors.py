"""Errors cross the wire as a code with parameters; `errors.<code>` in i18n/ words them."""

from typing import Literal

from msgspec import Struct

ErrorCode = Literal[
    "bad_frame",
    "unknown_method",
    "bad_params",
    "internal",
    "too_large",
    "disk_full",
    "storage_failed",
    "database_too_new",
    "folder_missing",
    "session_not_found",
    "no_sessions",
    "session_busy",
    "session_locked",
    "entry_not_found",
    "replay_unavailable",
    "message_empty",
    "message_too_long",
    "prompt_gone",
    "image_unreadable",
    "image_missing",
    "instructions_invalid",
    "skill_not_found",
    "skill_invalid",
    "context_size_invalid",
    "key_missing",
    "key_invalid",
    "key_rejected",
    "url_invalid",
    "provider_unknown",
    "provider_unreachable",
    "provider_busy",
    "provider_rejected",
    "model_not_found",
    "stream_broken",
    "model_refused",
    "output_limit",
    "context_overflow",
    "compaction_failed",
    "nothing_to_compact",
    "stuck_repeating",
    "nothing_to_undo",
    "nothing_to_redo",
    "undo_conflict",
    "undo_failed",
    "snapshot_expired",
    "job_not_found",
    "port_unavailable",
    "session_is_agent",
    "run_not_found",
    "tool_failed",
    "request_not_found",
    "payload_expired",
    "agent_unknown",
    "agent_has_no_model",
    "agent_needs_login",
    "agent_cannot_plan",
    "program_missing",
    "program_exited",
    "program_garbled",
    "program_silent",
    "program_failed",
    "mcp_file_invalid",
    "mcp_entry_invalid",
    "mcp_name_taken",
    "mcp_untrusted",
    "mcp_file_changed",
]


class Problem(Struct, frozen=True):
    code: ErrorCode
    params: dict[str, str | int] = {}


class OarlockError(Exception):
    """A failure that the user should read about."""

    def __init__(self, code: ErrorCode, **params: str | int) -> None:
        super().__init__(code, params)
        self.problem = Problem(code, params)
