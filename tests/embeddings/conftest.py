from tests.embeddings.fixtures import with_embedder as with_embedder
