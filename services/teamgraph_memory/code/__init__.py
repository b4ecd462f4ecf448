"""The code graph: files, their chunks and symbols, the links between them, and each checkout's overlay."""
