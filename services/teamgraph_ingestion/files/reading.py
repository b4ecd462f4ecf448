"""An upload's bytes, as the text that may be queued."""

import base64
import binascii
import re
from collections.abc import Sequence
from contextlib import suppress

from teamgraph_contracts.operations.indexing import Upload
from teamgraph_core.errors import Invalid
from teamgraph_core.indexing.skipping import reason_by_content, reason_by_path
from teamgraph_core.redaction import redact
from teamgraph_core.text import decode, unicode_encoding
from teamgraph_ingestion.files.queue import QueuedFile

_DECLARED = re.compile(rb"""(?:coding[:=]|charset[ =]) ?["']?([\w-]{3,20})""")
_DECLARATION_BYTES = 300
_HIGH_RUN = re.compile(rb"[\x80-\xff]+")
_SCRIPT_RUN = 3
"""Western text has an accent here and there. Other scripts have whole words of high bytes."""
_JAPANESE = ("cp932", "euc_jp")
_OTHER_ENCODINGS = ("gb18030", "big5", "cp949", "cp1251", "koi8_r", "cp1253", "cp1255", "cp1256")


def read_uploads(uploads: Sequence[Upload], exclude: Sequence[str]) -> tuple[list[QueuedFile], dict[str, str]]:
    """The redacted files, and by path why the others are skipped. Raises Invalid."""
    files, skipped = [], {}
    for upload in uploads:
        try:
            data = base64.b64decode(upload.data, validate=True)
        except (binascii.Error, ValueError):
            raise Invalid(f"The data of {upload.path!r} is not base64.") from None
        if reason := reason_by_path(upload.path, exclude) or reason_by_content(upload.path, data):
            skipped[upload.path] = reason
        else:
            files.append(QueuedFile(path=upload.path, hash=upload.hash, text=redact(source_text(data))))
    return files, skipped


def source_text(data: bytes) -> str:
    """Like `decode`, but a file that is not Unicode may declare its encoding, or be recognisably in another script."""
    try:
        data.decode()
    except UnicodeDecodeError:
        if unicode_encoding(data) == "utf-8":
            data = _as_utf8(data)
    return decode(data)


def _as_utf8(data: bytes) -> bytes:
    if declared := _DECLARED.search(data[:_DECLARATION_BYTES]):
        with suppress(LookupError, ValueError):
            return data.decode(declared[1].decode()).encode()
    runs = [len(run) for run in _HIGH_RUN.findall(data)]
    lenient = data.decode(errors="replace")
    if lenient.count("\ufffd") < sum(runs) / 10:
        return lenient.encode()  # UTF-8 with a stray byte
    if sum(run for run in runs if run >= _SCRIPT_RUN) > sum(runs) / 2 and (encoding := _likely_encoding(data)):
        return data.decode(encoding, errors="replace").encode()
    return data


def _likely_encoding(data: bytes) -> str | None:
    from charset_normalizer import from_bytes

    # Code around the words would drown their statistics.
    sample = b"\n".join(line for line in data.splitlines() if not line.isascii())
    for encoding in _JAPANESE:
        # A short Japanese text is valid Korean too, but only its own encoding yields kana.
        with suppress(UnicodeDecodeError):
            letters = [letter for letter in sample.decode(encoding) if not letter.isascii()]
            if sum("\u3041" <= letter <= "\u30ff" for letter in letters) > len(letters) / 5:
                return encoding
    best = from_bytes(sample, cp_isolation=[*_JAPANESE, *_OTHER_ENCODINGS]).best()
    return best.encoding if best else None
