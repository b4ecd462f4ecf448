from tests.support.indexing import index

# Made up, and joined here so that no scanner takes this file for a leak.
SECRET = "Qp83Lm27Xc45Vb69Nz10Kj38Hg56Fd74Sa92"
TOKEN = f"ghp_{SECRET}"
COMMIT = "3f786850e387550fdab836ed7e6dc881de23001b"


def test_a_secret_reaches_no_store_queue_log_or_export(deployment, tmp_path):
    project = deployment.project(files={"deploy.sh": f"# deploys {COMMIT}\nexport GH={TOKEN}\n"})
    dev, text = project.agent("dev"), f"Deployed {COMMIT} with {TOKEN} at noon"
    index(project, vectors=True)
    project.owner.project_register(id=project.id, name="shop", git_url=f"https://me:{TOKEN}@git.example.com/shop.git")
    note = dev.memory_save(text=text, title=text, tags=[TOKEN])["id"]
    dev.message_send(to="dev", text=text)
    dev.activity_record(session="s", commands=[f"curl -H 'Authorization: Bearer {SECRET}' localhost"])
    dev.transcript_ingest(session="s", turns=[{"id": "1", "speaker": "user", "text": text, "time": "2025-01-01"}])
    dev.memory_recall(prompt=text)
    assert SECRET not in dev.tool("memory_get", id=TOKEN).content[0].text
    project.cli("export", tmp_path)

    redacted = f"Deployed {COMMIT} with [REDACTED] at noon"
    assert dev.memory_get(id=note)["text"] == dev.message_wait()["messages"][0]["text"] == redacted
    written = b"".join(map(content, (*deployment.folder.rglob("*"), *tmp_path.rglob("*"))))
    assert redacted.encode() in written
    assert written.count(SECRET.encode()) == 1, "only the repository's own deploy.sh holds it"
    assert dev.token.encode() not in written


def content(file):
    try:
        return file.read_bytes() if file.is_file() else b""
    except FileNotFoundError:
        return b""
