"""Reading and writing whole files, never leaving half of one."""

import contextlib
import errno
import os
import shutil
import stat
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

MAX_FILE_BYTES = 10 * 2**20
# Tools recreate these at will, so a note about them would be noise.
THROWAWAY = ("__pycache__", ".tox", ".mypy_cache", ".pytest_cache", ".ruff_cache")


def read_regular(path: Path | str, limit: int = MAX_FILE_BYTES) -> bytes:
    """Never blocks on a pipe or a device, and raises `OSError` past the limit."""
    flags = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
    if not stat.S_ISREG(os.stat(path).st_mode):
        raise OSError(errno.EINVAL, "Not a regular file", str(path))
    with open(os.open(path, flags), "rb", buffering=0) as file:
        if os.fstat(file.fileno()).st_size > limit:
            raise OSError(errno.EFBIG, f"Larger than {limit // 1024:,} KB", str(path))
        return file.read()


def staging_path(path: Path) -> Path:
    """A fixed name, so that recovery after a crash can find it."""
    return path.with_name(f".{path.name[:60]}.oarlock-new")


def is_hard_linked(path: Path) -> bool:
    try:
        status = path.lstat()
    except OSError:
        return False
    return stat.S_ISREG(status.st_mode) and status.st_nlink > 1


@contextlib.contextmanager
def opened_up(folder: Path) -> Iterator[None]:
    """Lets its owner change the entries of a read-only folder, for a moment."""
    mode = stat.S_IMODE(folder.stat().st_mode) if folder.is_dir() else stat.S_IRWXU
    if closed := not mode & stat.S_IWUSR and not os.access(folder, os.W_OK):
        folder.chmod(mode | stat.S_IWUSR)
    try:
        yield
    finally:
        if closed:
            folder.chmod(mode)


def remove_tree(tree: Path) -> None:
    """Also what is read-only, as Go's cache is, and git's objects on Windows. Follows no link."""
    for folder, below, files in os.walk(tree) if not tree.is_symlink() else ():
        for name in (".", *below, *(files if sys.platform == "win32" else ())):
            if not (path := Path(folder, name)).is_symlink():
                with contextlib.suppress(OSError):
                    path.chmod(stat.S_IRWXU)
    shutil.rmtree(tree, ignore_errors=True)


def write_file(path: Path, content: BinaryIO, mode: int, in_place: bool) -> None:
    """`mode` is a whole `st_mode`; for a symbolic link, `content` is its target."""
    if stat.S_ISREG(mode) and in_place:
        _write_in_place(path, content, stat.S_IMODE(mode))
        return
    staged = staging_path(path)
    staged.unlink(missing_ok=True)
    try:
        if stat.S_ISLNK(mode):
            staged.symlink_to(os.fsdecode(content.read()))
        else:
            with open(staged, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                shutil.copyfileobj(content, file)
                file.flush()
                os.fsync(file.fileno())
            _copy_owner(path, staged)
            _copy_extended_attributes(path, staged)
            staged.chmod(stat.S_IMODE(mode))
        staged.replace(path)
    finally:
        staged.unlink(missing_ok=True)


def link_file(source: Path, path: Path) -> None:
    """Replaces the file at `path` with a hard link to `source`."""
    staged = staging_path(path)
    staged.unlink(missing_ok=True)
    try:
        staged.hardlink_to(source)
        staged.replace(path)
    finally:
        staged.unlink(missing_ok=True)


def _copy_owner(source: Path, target: Path) -> None:
    if sys.platform != "win32":
        with contextlib.suppress(OSError):
            owner = source.lstat()
            os.chown(target, owner.st_uid, owner.st_gid)


def _copy_extended_attributes(source: Path, target: Path) -> None:
    """Access control lists too, but not a program's capabilities, which a write would clear."""
    if source.is_symlink() or not source.exists():
        return
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            for name in set(os.listxattr(source)) - {"security.capability"}:
                with contextlib.suppress(OSError):
                    os.setxattr(target, name, os.getxattr(source, name))
    elif sys.platform == "darwin":
        import ctypes

        acl_and_xattr = 1 << 0 | 1 << 2
        ctypes.CDLL(None).copyfile(os.fsencode(source), os.fsencode(target), None, acl_and_xattr)


def _write_in_place(path: Path, content: BinaryIO, permissions: int) -> None:
    """Grows the file first, so that a full disk fails before any old byte is lost."""
    size = path.stat().st_size
    path.chmod(permissions | stat.S_IWUSR)
    try:
        with open(path, "ab") as file:
            content.seek(size)
            shutil.copyfileobj(content, file)
    except OSError:
        os.truncate(path, size)
        raise
    with open(path, "r+b") as file:
        content.seek(0)
        shutil.copyfileobj(content, file)
        file.truncate()
    path.chmod(permissions)


def _read_umask() -> int:
    mask = os.umask(0o077)
    os.umask(mask)
    return mask


# Read once at start, since reading it means changing it for every thread.
UMASK = _read_umask()
NEW_FILE_MODE = stat.S_IFREG | 0o666 & ~UMASK
NEW_FOLDER_MODE = stat.S_IFDIR | 0o777 & ~UMASK


def printable(name: str) -> str:
    """A name from the system as valid text."""
    return name.encode(errors="replace").decode()
