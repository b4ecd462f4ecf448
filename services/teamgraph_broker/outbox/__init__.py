"""A transactional outbox: calls to memory are stored with the change that causes them, and made until they succeed."""
