"""Files from a checkout: screened, redacted, queued, parsed and handed to memory."""
