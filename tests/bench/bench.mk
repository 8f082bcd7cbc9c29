.PHONY: bench

# A Python that has TFDS. Without one, the jobs that need it say so.
TFDS_PYTHON ?= python3
# Likewise, one that has pyarrow, datasets, deltalake, webdataset, PyYAML and PyTorch.
PEERS_PYTHON ?= python3
BENCH_FLAGS ?=

$(BUILD)/tests/bench/measure: tests/bench/measure.c
	@mkdir -p $(@D)
	$(SHOW) $(COMPILE) $< -o $@

bench: python $(BUILD)/tfdsname $(BUILD)/tests/bench/measure
	'$(TFDS_PYTHON)' -m compileall -q $(BUILD)/python
	python3 -B tests/bench/bench.py $(BUILD) --tfds '$(TFDS_PYTHON)' --peers '$(PEERS_PYTHON)' $(BENCH_FLAGS)
