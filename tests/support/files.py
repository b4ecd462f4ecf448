"""Writes the files of a scratch folder."""


def write_files(root, files):
    """Path to text or bytes; None deletes."""
    for path, content in files.items():
        file = root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            file.unlink()
        else:
            file.write_bytes(content.encode() if isinstance(content, str) else content)
