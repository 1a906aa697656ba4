"""Put a site in a folder, and harm nothing else there.

Each file that we write says so near its top, with its own name. Only such a file is ever
overwritten or removed, so a renamed copy is safe too.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path

from lossproof.errors import InputError
from lossproof.readers.discovery import REPORT_STAMP

PAGE, EXTRAS = "index.html", "index_files"
_COMMENTS = {".html": "<!-- {} -->", ".tex": "% {}", ".bib": "% {}"}


def require_room(folder: Path, names: Iterable[str] = (PAGE,)) -> None:
    for path in (folder / EXTRAS, folder, *folder.parents):
        if (path.exists() or path.is_symlink()) and not path.is_dir():
            raise InputError(f"--out {folder}: {path} is not a folder")
    for path in (folder / name for name in names):
        if (path.exists() or path.is_symlink()) and not _is_ours(path):
            raise InputError(
                f"{path} was not written by lossproof report, so it is left alone: "
                "move it, or choose another --out"
            )


def write(folder: Path, files: Mapping[str, str]) -> None:
    require_room(folder, files)
    (folder / EXTRAS).mkdir(parents=True, exist_ok=True)
    for old in (folder / EXTRAS).iterdir():
        if f"{EXTRAS}/{old.name}" not in files and _is_ours(old):
            old.unlink()
    for name, text in files.items():
        stamp = _COMMENTS.get(Path(name).suffix, "# {}").format(_stamp(Path(name)))
        # Browsers take a plain file for UTF-8 only if it starts with a byte-order mark.
        encoding = "utf-8-sig" if name.endswith(".txt") else "utf-8"
        (folder / name).write_text(f"{stamp}\n{text}", encoding, errors="backslashreplace")


def _stamp(path: Path) -> str:
    return f"{REPORT_STAMP} {path.name}, and will replace it."


def _is_ours(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return _stamp(path).encode(errors="replace") in file.read(512)
