"""Properties that hold for any text under any name. The examples are the same in every run."""

from hypothesis import given, settings
from hypothesis import strategies as st

from teamgraph_ingestion.parsing.chunking import MAX_BYTES
from teamgraph_ingestion.parsing.parse import parse_file
from tests.ingestion.samples import PROGRAMS

SAMPLES = {path: text for program in PROGRAMS.values() for path, text in program.items()} | {
    "guide.md": "---\ntitle: x\n---\n# Tax\nSee `tax`.\n\n```py\n# no heading\n```\nTerms\n-----\n- **Levy**: a tax.\n",
    "notes.txt": "The tax is a fifth. It is due, in full, at checkout.\n\n",
}
# Decoding leaves no carriage return, and a file with a NUL is skipped as binary.
CHARACTERS = st.characters(codec="utf-8", exclude_characters="\r\0") | st.sampled_from("\n\n \t{}()\"'#`")


@st.composite
def files(draw):
    """A real program, torn apart, repeated and mixed with noise until it needs several chunks."""
    path = draw(st.sampled_from(sorted(SAMPLES)))
    sample = SAMPLES[path]
    pieces = st.just(sample) | st.slices(len(sample)).map(lambda cut: sample[cut.start : cut.stop])
    runs = draw(st.lists(st.tuples(pieces | st.text(CHARACTERS, max_size=30), st.sampled_from([1, 3, 20, 150]))))
    return path, "".join(piece * times for piece, times in runs)[:30_000]


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(files())
def test_chunks_hold_the_whole_text_in_order_within_the_limit_and_state_their_lines(file):
    path, text = file
    lines = text.split("\n")

    chunks = parse_file(path, text).chunks

    assert "".join("".join(chunk.text for chunk in chunks).split()) == "".join(text.split())
    for chunk in chunks:
        assert 0 < len(chunk.text.encode()) <= MAX_BYTES
        assert chunk.text in "\n".join(lines[chunk.start_line - 1 : chunk.end_line])
        assert chunk.text.count("\n") == chunk.end_line - chunk.start_line
