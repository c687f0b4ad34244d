# Each target installs what it needs first. CONTRIBUTING.md describes them.

BUILD ?= build/release
CMAKE_FLAGS ?=
BENCH_FLAGS ?=
FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?= dat nnef npy onnx request
# Debian's own, for which the python3-dev package has the headers.
PYTHON ?= /usr/bin/python3

VENV := .cache/venv
BENCH_VENV := .cache/bench-venv
DEPLOY_VENV := .cache/deploy-venv
WHEEL_VENV := .cache/wheel-venv
KSERVE := .cache/kserve
PYTORCH_CASES := .cache/pytorch-cases
TRITON_CLIENT := .cache/triton-client
PEER_SERVER := .cache/peer-server
DATASET := /usr/share/datasets/fashion-mnist
PAGE := src/profile/page
DEMO_MODEL := examples/fashion/fashion.onnx
# Emptied each time, so that the demo shows a real search and leaves the user's bank alone.
DEMO_BANK = $(BUILD)/demo-bank
CXX_FILES = $(shell find bench examples include python src tests -name '*.cpp' -o -name '*.h' \
  -o -name '*.c' -o -name '*.cl')

CONFIGURE = cmake -S . -G Ninja --log-level=WARNING $(CMAKE_FLAGS)
WITH_PYTHON = -DKEENER_PYTHON=ON -DPython_EXECUTABLE="$(abspath $(VENV))/bin/python"
SANITIZED_BY = -DKEENER_TESTS=ON -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG="-O1 -g1" \
  -DKEENER_SANITIZE
WITH_BUILD = PYTHONPATH="$(abspath $(BUILD))/python" KEENER_COMMAND="$(abspath $(BUILD))/bin/keener"
WITH_NODE = NODE_PATH=/usr/share/nodejs
CTEST = ctest --output-on-failure --no-tests=error --parallel $(shell nproc) --test-dir

.PHONY: build demo test test-models test-sanitized test-emulated bench resnet18 lint format clean
.PHONY: test-threads fuzz bench-exports bench-serving bench-bind configure-all build-module
.PHONY: test-opencl bench-opencl bench-nnef bench-vta bench-profile bench-openvx
.PHONY: wheel deb test-packages test-bare test-deploy bench-avx2
# Ninja does the parallel work; two installers or builds at once would collide.
.NOTPARALLEL:

build: packages-build
	$(CONFIGURE) -B $(BUILD)
	cmake --build $(BUILD) --target installable

demo: packages-build packages-demo
	$(CONFIGURE) -B $(BUILD) -DKEENER_EXAMPLES=ON
	cmake --build $(BUILD) --target keener_cli keener_demo
	rm -rf $(DEMO_BANK)
	$(BUILD)/bin/keener tune $(DEMO_MODEL) --budget 5 --bank $(DEMO_BANK)
	TUNE_BANK_PATH=$(DEMO_BANK) $(BUILD)/bin/keener_demo $(DEMO_MODEL) $(DATASET)

test: packages-demo configure-all $(PYTORCH_CASES)/installed $(TRITON_CLIENT)/installed
	cmake --build $(BUILD)
	$(CTEST) $(BUILD)
	$(WITH_BUILD) $(VENV)/bin/pytest

# The wheel that pip builds needs this system's libraries, so auditwheel copies them in.
wheel: export PATH := $(abspath $(WHEEL_VENV))/bin:$(PATH)
wheel: packages-build $(WHEEL_VENV)/installed
	rm -rf build/wheel dist/*.whl
	CMAKE_ARGS="$(CMAKE_FLAGS)" $(WHEEL_VENV)/bin/pip wheel --quiet --no-deps -w build/wheel .
	$(WHEEL_VENV)/bin/auditwheel repair -w build/wheel/repaired build/wheel/*.whl
	$(WHEEL_VENV)/bin/wheel unpack -d build/wheel/unpacked build/wheel/repaired/*.whl
	cp setup/wheel_command.py build/wheel/unpacked/*/*.data/scripts/keener
	mkdir -p dist
	$(WHEEL_VENV)/bin/wheel pack -d dist build/wheel/unpacked/*

deb: packages-build packages-dist
	$(CONFIGURE) -B $(BUILD) -DKEENER_OPENVX=ON
	cmake --build $(BUILD) --target installable
	rm -f dist/*.deb
	cpack --config $(BUILD)/CPackConfig.cmake -B dist
	rm -r dist/_CPack_Packages

test-packages: wheel deb $(VENV)/installed
	CMAKE_ARGS="$(CMAKE_FLAGS)" $(VENV)/bin/pytest tests/packages

test-bare: wheel deb packages-bare
	rm -rf build/bare
	CMAKE_FLAGS="$(CMAKE_FLAGS)" tests/packages/bare-debian build/bare

test-deploy: packages-test packages-deploy build-module $(DEPLOY_VENV)/installed $(KSERVE)/installed
	$(WITH_BUILD) unshare --map-root-user --net $(DEPLOY_VENV)/bin/pytest tests/deploy

test-models: build-module $(BENCH_VENV)/installed
	$(WITH_BUILD) $(BENCH_VENV)/bin/python -m pytest tests/models

# Now and then Oclgrind's optimiser writes an instruction that its interpreter lacks.
test-opencl: export OCLGRIND_BUILD_OPTIONS = -cl-opt-disable
test-opencl: configure-all $(PYTORCH_CASES)/installed
	cmake --build $(BUILD) --target opencl_test keener_python
	KEENER_CASE_ROUNDS=5 $(CTEST) $(BUILD) --timeout 7200 --tests-regex 'opencl|oclgrind'
	$(WITH_BUILD) KEENER_ALL_OPENCL_CASES=1 $(VENV)/bin/pytest tests/python/test_opencl.py

# The compiler in PoCL replaces a thread's signal stack, which ASan would then try to free.
# The leak check guesses where a loaded library's thread-local data lies, and crashes if wrong.
test-sanitized: export ASAN_OPTIONS = use_sigaltstack=0:intercept_tls_get_addr=0
test-sanitized: export LSAN_OPTIONS = \
  print_suppressions=0:suppressions=$(CURDIR)/tests/support/lsan.supp
test-sanitized: packages-test build-module $(TRITON_CLIENT)/installed
	$(CONFIGURE) -B build/sanitized $(SANITIZED_BY)=address,undefined -DKEENER_OPENVX=ON
	cmake --build build/sanitized
	$(CTEST) build/sanitized
	$(WITH_BUILD) KEENER_COMMAND="$(abspath build/sanitized)/bin/keener" \
	  $(VENV)/bin/pytest tests/python/test_command*.py

# TSan cannot follow a forked child that starts threads.
test-threads: packages-test build-module $(TRITON_CLIENT)/installed
	$(CONFIGURE) -B build/threads $(SANITIZED_BY)=thread
	cmake --build build/threads --target api_test base_test serve_test keener_cli
	GTEST_FILTER='-*Forked*' $(CTEST) build/threads --tests-regex '^(api|base|serve)$$'
	$(WITH_BUILD) KEENER_COMMAND="$(abspath build/threads)/bin/keener" \
	  TSAN_OPTIONS="suppressions=$(abspath tests/serve/tsan.supp)" \
	  $(VENV)/bin/pytest tests/python/test_command_serve*.py

fuzz: packages-test packages-fuzz build-module $(PYTORCH_CASES)/installed
	$(CONFIGURE) -B build/fuzz -DCMAKE_CXX_COMPILER=clang++-19 \
	  $(SANITIZED_BY)=address,undefined,fuzzer-no-link
	cmake --build build/fuzz --target $(FUZZ_TARGETS:=_fuzzer)
	PYTHONPATH=tests/python:$(BUILD)/python $(VENV)/bin/python tests/fuzz/seeds.py build/fuzz/corpus
	for format in $(FUZZ_TARGETS); do \
	  build/fuzz/bin/$${format}_fuzzer build/fuzz/corpus/$$format -max_total_time=$(FUZZ_SECONDS) \
	    -max_len=4096 -timeout=30 -artifact_prefix=build/fuzz/ || exit; \
	done

test-emulated: packages-emulated configure-all
	$(CONFIGURE) -B build/aarch64 --toolchain cmake/aarch64.cmake -DKEENER_KERNELS_ONLY=ON
	cmake --build build/aarch64
	$(CTEST) build/aarch64
	cmake --build $(BUILD) --target kernels_test keener_cli
	qemu-x86_64 -cpu Haswell,check=off $(BUILD)/bin/kernels_test --gtest_brief=1
	$(WITH_BUILD) $(VENV)/bin/pytest tests/emulated

bench: build-module $(BENCH_VENV)/installed
	cmake --build $(BUILD) --target keener_bad_start keener_peak
	$(BENCH_VENV)/bin/python -m bench.export --ncnn
	$(WITH_BUILD) $(BENCH_VENV)/bin/python -m bench.compare --peak $(BUILD)/bin/keener_peak \
	  $(BENCH_FLAGS)
	$(WITH_BUILD) $(BENCH_VENV)/bin/python -m bench.precision

bench-avx2: build-module $(BENCH_VENV)/installed
	cmake --build $(BUILD) --target keener_hide_avx512 keener_peak
	$(BENCH_VENV)/bin/python -m bench.export --variants static
	$(WITH_BUILD) $(BENCH_VENV)/bin/python -m bench.compare --peak $(BUILD)/bin/keener_peak \
	  --avx2 $(BUILD)/bench/libkeener_hide_avx512.so --sections speed $(BENCH_FLAGS)

bench-exports: build-module $(BENCH_VENV)/installed
	$(WITH_BUILD) $(BENCH_VENV)/bin/python -m bench.streams
	$(WITH_BUILD) $(BENCH_VENV)/bin/python -m bench.scaling

bench-nnef: build-module $(BENCH_VENV)/installed
	$(BENCH_VENV)/bin/python -m bench.export --variants static
	$(WITH_BUILD) $(BENCH_VENV)/bin/python -m bench.round_trip $(BENCH_FLAGS)

bench-serving: build-module $(BENCH_VENV)/installed $(PEER_SERVER)/installed
	cmake --build $(BUILD) --target keener_load
	$(BENCH_VENV)/bin/python -m bench.export --models resnet18 --variants static
	$(WITH_BUILD) $(BENCH_VENV)/bin/python -m bench.serving $(BENCH_FLAGS)

bench-opencl: packages-test packages-clblast build-module $(BENCH_VENV)/installed
	$(BENCH_VENV)/bin/python -m bench.export --models resnet18 --variants static
	$(WITH_BUILD) $(BENCH_VENV)/bin/python -m bench.opencl $(BENCH_FLAGS)

bench-vta: build-module $(BENCH_VENV)/installed
	cmake --build $(BUILD) --target keener_card_load keener_load
	$(BENCH_VENV)/bin/python -m bench.export --models resnet18 --variants static
	$(WITH_BUILD) $(BENCH_VENV)/bin/python -m bench.vta $(BENCH_FLAGS)

bench-profile: configure-all $(BENCH_VENV)/installed
	cmake --build $(BUILD) --target keener_cli planted
	$(BENCH_VENV)/bin/python -m bench.export --models resnet18 --variants static
	$(WITH_BUILD) $(BENCH_VENV)/bin/python -m bench.profiling $(BENCH_FLAGS)

bench-openvx: configure-all $(BENCH_VENV)/installed
	cmake --build $(BUILD) --target keener_cli openvx
	$(BENCH_VENV)/bin/python -m bench.export --models resnet18 --variants static
	$(WITH_BUILD) $(BENCH_VENV)/bin/python -m bench.openvx $(BENCH_FLAGS)

bench-bind: build
	$(WITH_BUILD) $(PYTHON) -m bench.binding

resnet18: build $(BENCH_VENV)/installed
	$(BENCH_VENV)/bin/python -m bench.export --models resnet18 --variants dynamo

lint: packages-lint configure-all
	@echo clang-format-19 --dry-run && clang-format-19 --dry-run --Werror $(CXX_FILES)
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/ruff check
	$(VENV)/bin/mypy
	$(VENV)/bin/python .ci/includes.py
	shellcheck --severity warning .ci/run setup/install-packages tests/packages/bare-debian
	shellcheck --shell bash src/cli/completion/scripts/keener.bash
	$(WITH_NODE) eslint --format unix $(PAGE)
	$(WITH_NODE) node .ci/check_style.js $(PAGE)/report.css
	tidy -quiet -errors --drop-empty-elements no $(PAGE)/report.html
	$(VENV)/bin/python .ci/tidy.py $(BUILD)

format: packages-lint $(VENV)/installed
	@echo clang-format-19 -i && clang-format-19 -i $(CXX_FILES)
	$(VENV)/bin/ruff check --quiet --fix-only --select I
	$(VENV)/bin/ruff format

clean:
	rm -rf build dist

configure-all: packages-build packages-test $(VENV)/installed
	$(CONFIGURE) -B $(BUILD) -DKEENER_TESTS=ON -DKEENER_EXAMPLES=ON -DKEENER_OPENVX=ON \
	  $(WITH_PYTHON)

build-module: packages-build $(VENV)/installed
	$(CONFIGURE) -B $(BUILD) -DKEENER_EXAMPLES=ON $(WITH_PYTHON)
	cmake --build $(BUILD) --target keener_cli keener_python

packages-%:
	@setup/install-packages $*

# The last release of ONNX that has the cases from PyTorch. Only its data is used.
$(PYTORCH_CASES)/installed: | $(VENV)/installed
	$(VENV)/bin/pip install --quiet --no-deps --upgrade --target $(@D) onnx==1.23.2
	touch $@

# It asks for older releases of packages that the tests use, and works with the newer ones.
$(TRITON_CLIENT)/installed: | $(VENV)/installed
	$(VENV)/bin/pip install --quiet --no-deps --upgrade --target $(@D) tritonclient==2.75.0
	touch $@

# Only the schemas in its generated client are used.
$(KSERVE)/installed: | $(DEPLOY_VENV)/installed
	$(DEPLOY_VENV)/bin/pip install --quiet --no-deps --upgrade --target $(@D) 'kserve==0.21.*'
	touch $@

ENVIRONMENTS := $(VENV) $(BENCH_VENV) $(DEPLOY_VENV) $(PEER_SERVER) $(WHEEL_VENV)
$(VENV)/installed: setup/requirements.txt
$(WHEEL_VENV)/installed: setup/wheel-requirements.txt
$(DEPLOY_VENV)/installed: tests/deploy/requirements.txt
$(PEER_SERVER)/installed: bench/serving/requirements.txt
$(BENCH_VENV)/installed: bench/requirements.txt
$(ENVIRONMENTS:=/installed): | packages-python
	test -x $(@D)/bin/pip || $(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --requirement $^
	touch $@
