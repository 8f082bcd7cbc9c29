# Included by the Makefile. Only these targets need Python's headers.

.PHONY: python wheel test-python test-torch test-trainers test-oracle-records test-wheel lint-python

PYTHON ?= python3
TORCH_PYTHON ?= $(PYTHON)
PACKAGE := $(BUILD)/python/tfdsname
PYTHON_INCLUDE = $$('$(PYTHON)' -c 'import sysconfig; print(sysconfig.get_path("include"))')
PACKAGE_FILES := $(wildcard $(addprefix src/python/tfdsname/,*.py *.pyi py.typed include/*.h))
WITH_PACKAGE = PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$(abspath $(BUILD)/python)

python: $(PACKAGE)/_core.abi3.so $(PACKAGE_FILES:src/python/%=$(BUILD)/python/%)

$(PACKAGE)/%: src/python/tfdsname/%
	@install -D -m644 $< $@

$(PACKAGE)/_core.abi3.so: $(wildcard src/python/ext/*) $(BUILD)/libtfdsname.a
	@[ -e "$(PYTHON_INCLUDE)/Python.h" ] || { echo "This needs Python's headers: python3-dev on Debian or Ubuntu." >&2; exit 1; }
	@mkdir -p $(@D)
	$(SHOW) $(COMPILE) -isystem "$(PYTHON_INCLUDE)" -fPIC -shared $(LDFLAGS) \
	    -Wl,--version-script=src/python/ext/exports.map $(filter %.c %.a,$^) $(LIBS) -o $@

wheel: python
	rm -rf $(BUILD)/dist && mkdir $(BUILD)/dist
	'$(PYTHON)' -B src/python/backend.py $(PACKAGE) $(BUILD)/dist

$(BUILD)/python/native_loader.abi3.so: tests/python/native_loader.c $(BUILD)/libtfdsname.so | python
	$(SHOW) $(COMPILE) -isystem "$(PYTHON_INCLUDE)" -I$(PACKAGE)/include -fPIC -shared $(LDFLAGS) $< \
	    -L$(BUILD) -ltfdsname -Wl,-rpath,$(abspath $(BUILD)) -o $@

test-python: python $(BUILD)/python/native_loader.abi3.so $(BUILD)/tfdsname
	BUILD=$(BUILD) $(WITH_PACKAGE) '$(PYTHON)' -m pytest -q -p no:cacheprovider tests/python

# TORCH_PYTHON needs PyTorch, NumPy, pyarrow and pytest.
test-torch: python
	$(WITH_PACKAGE) '$(TORCH_PYTHON)' -m pytest -q -p no:cacheprovider tests/torch

# TORCH_PYTHON needs lightning, transformers and accelerate too.
test-trainers: python
	$(WITH_PACKAGE) HF_HUB_OFFLINE=1 '$(TORCH_PYTHON)' -m pytest -q -p no:cacheprovider tests/trainers

# ORACLE_PYTHON needs pytest, NumPy, pyarrow, deltalake, fsspec, webdataset and PyTorch.
test-oracle-records: python
	$(WITH_PACKAGE) '$(ORACLE_PYTHON)' -m pytest -q -p no:cacheprovider tests/oracle/test_examples.py \
	    tests/oracle/test_mix_tables.py tests/oracle/test_table_columns.py tests/oracle/test_table_rows.py \
	    tests/oracle/test_changed_tables.py

test-wheel: wheel
	tests/python/install.sh '$(PYTHON)' $(BUILD)/dist/*.whl

# mypy finds PyTorch's types in TORCH_PYTHON.
lint-python: python
	'$(PYTHON)' -m mypy --strict --python-executable '$(TORCH_PYTHON)' --cache-dir $(BUILD)/mypy \
	    src/python/tfdsname src/python/backend.py
	python=$$(realpath -s "$$(command -v '$(PYTHON)')") && cd $(BUILD) && \
	    $(WITH_PACKAGE) "$$python" -m mypy.stubtest tfdsname._core
