"""Files and transcripts in; parsed, chunked and embedded batches out to memory."""
