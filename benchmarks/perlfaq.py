"""Reads the Perl FAQ as a test collection of plain documents. Its folder is given by argument.

Each heading is a query, and the answer under it, without the heading, is its one relevant document. The FAQ
is by Tom Christiansen, Nathan Torkington and other authors, under the same terms as Perl.
"""

import re
from dataclasses import dataclass
from pathlib import Path

_INDEX_ENTRY = re.compile(r"X<[^>]*>")
_FORMATTING = re.compile(r"\b[BCFILS](?:<<+ (.*?) >>+|<([^<>]*)>)", re.DOTALL)
_COMMAND = re.compile(r"^=\w+ ?", re.MULTILINE)


@dataclass(frozen=True)
class Entry:
    question: str
    answer: str


def read(folder: Path) -> list[Entry]:
    entries = []
    for number in range(1, 10):
        pod = _INDEX_ENTRY.sub("", (folder / f"perlfaq{number}.pod").read_text())
        for section in pod.split("\n=head2 ")[1:]:
            heading, _, body = section.partition("\n=head1 ")[0].partition("\n\n")
            entries.append(Entry(" ".join(_plain(heading).split()), _plain(body).strip()))
    return entries


def _plain(pod: str) -> str:
    pod = _FORMATTING.sub(r"\1\2", _COMMAND.sub("", pod))
    return pod.replace("E<lt>", "<").replace("E<gt>", ">")
