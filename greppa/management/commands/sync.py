"""A folder's files are labelled on the server, and only documents with that label are ever removed."""

import hashlib
import os
import socket
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management import CommandError, CommandParser

from greppa.client import Client, GreppaError
from greppa.management.remote import RemoteCommand, printable
from memory.extract import MAX_FILE_BYTES, is_supported

# Hidden files, and the lock files of open Office documents.
IGNORED_PREFIXES = (".", "~$")
PAGE = 200

Document = dict[str, Any]


class Command(RemoteCommand):
    help = "Add, update and remove documents to match a folder. Documents added otherwise are left alone."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("folder", metavar="DIR", type=Path)
        parser.add_argument("--scope", default="me", help="a scope's id; default: your personal one")
        parser.add_argument("--name", help="identifies the folder; default: this machine and its path")
        parser.add_argument("--dry-run", action="store_true", help="say what would change")
        parser.add_argument("--no-wait", action="store_true", help="do not wait until the files are indexed")

    def run(self, client: Client, **options: Any) -> None:
        folder = options["folder"].expanduser().resolve()
        if not folder.is_dir():
            raise CommandError(f"{folder} is not a folder.")
        name = options["name"] or f"{socket.gethostname()}:{folder}"
        self.client, self.scope, self.dry_run = client, options["scope"], options["dry_run"]
        self.route = f"/scopes/{self.scope}/documents"
        self.source = f"sync:{hashlib.sha256(os.fsencode(name)).hexdigest()[:32]}"
        self.counts: Counter[str] = Counter()
        # Files and folders that could not be read or sent. What the scope has of them stays.
        self.spared: list[Path] = []

        sent = self._match(folder)
        if sent and not options["no_wait"]:
            self.stdout.write("Waiting until they are indexed. That goes on if you press Ctrl-C.")
            for path, document_id in sent.items():
                self._await(path, document_id)
        outcomes = ("added", "updated", "removed", "unchanged", "skipped", "failed")
        self.stdout.write(", ".join(f"{self.counts[outcome]} {outcome}" for outcome in outcomes))
        if self.counts["failed"]:
            raise CommandError("Some files could not be added. The rest are in step.")

    def _match(self, folder: Path) -> dict[str, str]:
        """Returns the ids of the documents that it added, by path."""
        digests = dict(self._scan(folder))
        documents = list(self._documents())
        own = [document for document in documents if document["source"] == self.source]
        stale = [document for document in own if digests.get(document["filename"]) != document["sha256"]]
        # A renamed file's bytes would be taken for a duplicate, so its old document goes first.
        wanted = set(digests.values())
        renamed = [document for document in stale if document["sha256"] in wanted]
        self._remove(renamed, digests)
        gone = {document["id"] for document in renamed}
        held = {d["sha256"] for d in documents if d["id"] not in gone and d["status"] != "failed"}
        failures = {(d["filename"], d["sha256"]): d["error"] for d in own if d["status"] == "failed"}
        known = {document["filename"] for document in own}

        sent = {}
        for path, digest in digests.items():
            if digest in held:
                self.counts["unchanged"] += 1
            elif cause := failures.get((path, digest)):
                self._report("failed", path, cause)
            elif (document_id := self._send(folder, path)) is not None:
                self._report("updated" if path in known else "added", path)
                held.add(digest)
                sent[path] = document_id
        self._remove([document for document in stale if document["id"] not in gone], digests)
        return {} if self.dry_run else sent

    def _scan(self, folder: Path) -> Iterator[tuple[str, str]]:
        """Each file's path in the folder, and its SHA-256. Links are not followed."""

        def unreadable(error: OSError) -> None:
            self._spare(Path(error.filename).relative_to(folder), error.strerror or "It cannot be read.")

        for parent, folders, names in os.walk(folder, onerror=unreadable):
            folders[:] = sorted(name for name in folders if not name.startswith(IGNORED_PREFIXES))
            for file in (Path(parent, n) for n in sorted(names) if not n.startswith(IGNORED_PREFIXES)):
                path = file.relative_to(folder)
                try:
                    if file.is_symlink() or not file.is_file() or not is_supported(file.name):
                        self._report("skipped", str(path), "It is not a file of a supported type.")
                    elif not (size := file.stat().st_size):
                        self._report("skipped", str(path), "It is empty.")
                    elif size > MAX_FILE_BYTES:
                        self._spare(path, f"It is larger than {MAX_FILE_BYTES // 2**20} MB.")
                    elif path.as_posix() != _text(path.as_posix()):
                        self._spare(path, "Its name is not valid UTF-8. Rename it.")
                    else:
                        with file.open("rb") as content:
                            yield path.as_posix(), hashlib.file_digest(content, "sha256").hexdigest()
                except OSError as error:
                    self._spare(path, error.strerror or "It cannot be read.")

    def _documents(self) -> Iterator[Document]:
        query: dict[str, Any] = {"kind": "file", "limit": PAGE}
        while True:
            page = self.client.request("GET", self.route, params=query)
            yield from page["items"]
            if not page["next"]:
                return
            query["cursor"] = page["next"]

    def _send(self, folder: Path, path: str) -> str | None:
        if self.dry_run:
            return ""
        try:
            form = {"path": path, "source": self.source}
            files = {"file": ("file", (folder / path).read_bytes())}
            return str(self.client.request("POST", self.route, repeatable=True, data=form, files=files)["id"])
        except OSError as error:
            self._spare(Path(path), error.strerror or "It cannot be read.")
        except GreppaError as error:
            if error.status not in (400, 413):
                raise
            self._spare(Path(path), error.message)
        return None

    def _remove(self, documents: list[Document], digests: dict[str, str]) -> None:
        for document in documents:
            path = document["filename"]
            if any(Path(path).is_relative_to(spared) for spared in self.spared):
                continue
            if not self.dry_run:
                try:
                    self.client.delete_document(document["id"], scope=self.scope)
                except GreppaError as error:
                    if error.status != 404:
                        raise
            if path not in digests:
                self._report("removed", path)

    def _await(self, path: str, document_id: str) -> None:
        try:
            document = self.client.indexed(document_id, scope=self.scope, timeout=float("inf"))
        except GreppaError as error:
            if error.code != "indexing_failed":
                raise
            self._report("failed", path, error.message)
        else:
            for warning in document.warnings:
                self._report("warning", path, warning)

    def _spare(self, path: Path, cause: str) -> None:
        self.spared.append(path)
        self._report("failed", str(path), cause)

    def _report(self, outcome: str, path: str, cause: str = "") -> None:
        self.counts[outcome] += 1
        line = printable(_text(f"{outcome} {path}: {cause}" if cause else f"{outcome} {path}"))
        (self.stderr if outcome in ("failed", "warning") else self.stdout).write(line)


def _text(value: str) -> str:
    """Without the surrogates by which Python stands in for the undecodable bytes of a name."""
    return value.encode(errors="replace").decode()
