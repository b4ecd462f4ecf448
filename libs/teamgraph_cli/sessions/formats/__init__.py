"""Where each client keeps its transcripts, and what they record beside the turns that the hook's adapters read."""

from teamgraph_cli.sessions.formats.claude import ClaudeFormat
from teamgraph_cli.sessions.formats.codex import CodexFormat
from teamgraph_cli.sessions.formats.gemini import GeminiFormat
from teamgraph_cli.sessions.formats.transcript_format import TranscriptFormat

FORMATS: tuple[TranscriptFormat, ...] = (ClaudeFormat(), CodexFormat(), GeminiFormat())
