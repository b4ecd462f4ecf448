"""The ingestion service: it decodes, redacts and parses uploaded files, and hands them to memory."""
