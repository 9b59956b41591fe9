"""Everything that Oarlock keeps on disk."""

from .blobs import Blobs, content_hash
from .database import Database
from .folder import DataFolder
from .grants import GrantTable
from .journal import JournalTable
from .keys import Keys
from .preferences import Preferences
from .search import SearchIndex
from .sessions import SessionTable


class Store:
    """Use it from the trio thread only, as its tables share one connection."""

    def __init__(self, folder: DataFolder) -> None:
        self.folder = folder
        self.database = Database.open_main(folder)
        self.sessions = SessionTable(self.database)
        self.search = SearchIndex(self.database)
        self.grants = GrantTable(self.database)
        self.preferences = Preferences(self.database)
        self.blobs = Blobs(folder.blobs)
        self.keys = Keys(folder)

    def journal(self, session_id: str) -> JournalTable:
        return JournalTable(self.database, self.search, session_id)


__all__ = ["Blobs", "DataFolder", "JournalTable", "Store", "content_hash"]
