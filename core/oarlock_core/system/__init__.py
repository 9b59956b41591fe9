"""The user's machine: files, text, images, processes and the environment."""

from . import images
from .diffs import change_kind, diff
from .environment import (
    add_git_setting,
    command_environment,
    environ,
    find_program,
    home,
    search_path,
    split_secrets,
    use_environ,
    user_environment,
    without_secrets,
)
from .errors import root_cause
from .files import (
    MAX_FILE_BYTES,
    NEW_FILE_MODE,
    NEW_FOLDER_MODE,
    THROWAWAY,
    is_hard_linked,
    link_file,
    opened_up,
    printable,
    read_regular,
    remove_tree,
    staging_path,
    write_file,
)
from .images import store_image
from .output import LIVE_BYTES, Output, as_text
from .ports import ports_of_tree, ports_on_macos
from .processes import Process, helper_command, open_piped
from .program import MAX_MESSAGE_BYTES, Invocation, JsonMessage, Program, as_failure, open_program
from .proxies import NetworkSettings, is_loopback, network_settings
from .rebuildable import REBUILD_MARKERS, has_rebuild_marker
from .scrollback import Scrollback
from .text import (
    EditError,
    TextNotFound,
    decode,
    encode_like,
    follow_line_ends,
    line_end,
    replace,
    split_lines,
)
from .waiting import Signal, Timer, first_of
from .watcher import Dirty, Watcher

__all__ = [
    "LIVE_BYTES",
    "MAX_FILE_BYTES",
    "MAX_MESSAGE_BYTES",
    "NEW_FILE_MODE",
    "NEW_FOLDER_MODE",
    "REBUILD_MARKERS",
    "THROWAWAY",
    "Dirty",
    "EditError",
    "Invocation",
    "JsonMessage",
    "NetworkSettings",
    "Output",
    "Process",
    "Program",
    "Scrollback",
    "Signal",
    "TextNotFound",
    "Timer",
    "Watcher",
    "add_git_setting",
    "as_failure",
    "as_text",
    "change_kind",
    "command_environment",
    "decode",
    "diff",
    "encode_like",
    "environ",
    "find_program",
    "first_of",
    "follow_line_ends",
    "has_rebuild_marker",
    "helper_command",
    "home",
    "images",
    "is_hard_linked",
    "is_loopback",
    "line_end",
    "link_file",
    "network_settings",
    "open_piped",
    "open_program",
    "opened_up",
    "ports_of_tree",
    "ports_on_macos",
    "printable",
    "read_regular",
    "remove_tree",
    "replace",
    "root_cause",
    "search_path",
    "split_lines",
    "split_secrets",
    "staging_path",
    "store_image",
    "use_environ",
    "user_environment",
    "without_secrets",
    "write_file",
]
