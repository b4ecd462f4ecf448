"""The ranking features: one module for each family of candidates (`files`, `turns`, `notes`).

To add one:

1. Add `"my feature": RankingFeature(signal, values)` to the dict that the family's `features` returns. `values` is an
   array with a number from 0 to about 1 for each candidate. `signal` is what `--explain` counts it under, and what
   `without` turns it off with.
2. Give it a weight: `make fit` writes one under the same name to `weights.json`, in each of the family's sections. To
   try it first, add a weight there by hand. A weight is the log-odds that a value of 1 adds.

Until it has a weight, a feature counts for nothing, and tests/unit/search/test_model.py fails and names it.

`prompt` holds the features of two classifiers, which decide whether a prompt needs anything recalled. Each is one
number, and gets its weight in the same way.
"""
