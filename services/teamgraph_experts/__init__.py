"""The experts service: language models that investigate questions and remember their findings."""
