"""The ranking features: one module for each family of candidates (`files`, `turns`, `notes`, `commits`).

docs/architecture.md says how to add one. `prompt` holds the features of two classifiers, which decide whether a prompt
needs anything recalled. Each is one number, and gets its weight in the same way as a ranking feature.
"""
