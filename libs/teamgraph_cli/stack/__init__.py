"""The local stack: a private NATS server and the services, under one supervisor."""
