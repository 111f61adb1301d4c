"""Times and checks jiehua beside its peers: python -m benchmarks --corpora FOLDER [names...]."""
