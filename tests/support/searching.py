"""Short ways to fill a memory and to read what a search found."""

from tests.support.waiting import eventually


def turns(*texts, first=0, speakers=("user", "assistant"), **fields):
    return [
        {"id": f"t{number}", "speaker": speakers[number % len(speakers)], "text": text, **fields}
        for number, text in enumerate(texts, first)
    ]


def search(api, query, field="text", **options):
    """One field of each hit, best first."""
    return [hit.get(field) for hit in api.memory_search(query=query, **options)["hits"]]


def await_vectors(api):
    eventually(lambda: "notices" not in api.memory_search(query="anything"))
