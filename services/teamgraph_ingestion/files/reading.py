"""An upload's bytes, as the text that may be queued."""

import base64
import binascii
from collections.abc import Sequence

from teamgraph_contracts.operations.indexing import Upload
from teamgraph_core.errors import Invalid
from teamgraph_core.indexing.skipping import BINARY, reason_by_content, reason_by_path
from teamgraph_core.redaction import redact
from teamgraph_ingestion.files.queue import QueuedFile
from teamgraph_runtime.decoding import NotText, source_text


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
            continue
        try:
            files.append(QueuedFile(path=upload.path, hash=upload.hash, text=redact(source_text(data))))
        except NotText:
            skipped[upload.path] = BINARY
    return files, skipped
