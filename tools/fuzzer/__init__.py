"""A structure-aware fuzzer for everything that oscmem parses. `benchmarks.fuzzing` runs it.

`targets.TARGETS` names each input format. A target generates one input from a `random.Random`, reads it, and
plays the result. Any exception other than `OscmemError` is a finding.
"""
