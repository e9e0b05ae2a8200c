# Every target sets up what it needs, in .env and build, without root.

# CUDA=1 builds against the CUDA build of libtorch, in an environment and a folder of its own.
ifeq ($(CUDA),1)
FLAVOUR := -cuda
endif
ENV := $(CURDIR)/.env$(FLAVOUR)
STAMP := .env$(FLAVOUR)/.complete
DCMJS := tests/system/support/dcmjs
OHIF := tests/system/support/ohif
BUILD ?= build$(FLAVOUR)
PREFIX ?= /opt/orbitd
export PATH := $(ENV)/bin:$(PATH)
export PYTHONNOUSERSITE := 1
export ORBITD_BUILD := $(BUILD)

# The compilers are the environment's, whatever CC and CXX say: its libraries need its runtime.
CONFIGURE = cmake -S . -G Ninja --log-level=WARNING -DCMAKE_PREFIX_PATH="$(ENV)" \
	-DCMAKE_C_COMPILER="$(ENV)/bin/gcc" -DCMAKE_CXX_COMPILER="$(ENV)/bin/g++"
# clang-tidy is told what this GCC knows by itself: where its headers are.
TIDY_FLAGS = -extra-arg="--target=$$(gcc -dumpmachine)" -extra-arg="--sysroot=$$(gcc -print-sysroot)" \
	-extra-arg="--gcc-toolchain=$(ENV)" -extra-arg="-isystem$(ENV)/include"
C_FILES = $(shell find include src tests -name '*.[ch]' -o -name '*.[ch]pp')

.PHONY: all configure install package test sanitize fuzz lint format demo long bench gpu offline train clean

all: configure
	@cmake --build "$(BUILD)"

# Only a change to the list's content calls for an update, not a fresh checkout's timestamp.
$(STAMP): environment.yml
	@cmp -s environment.yml $@ || sh scripts/make-env.sh "$(ENV)" $(FLAVOUR:-%=%)
	@cp environment.yml $@

configure: $(STAMP)
	@test -f "$(BUILD)/build.ninja" || $(CONFIGURE) -B "$(BUILD)"

install: all
	cmake --install "$(BUILD)" --prefix "$(PREFIX)"

package: all
	@sh scripts/package.sh "$(BUILD)" $(FLAVOUR)

# Without npm's registry, the one test that needs dcmjs is skipped.
%/node_modules: %/package.json | $(STAMP)
	-npm install --prefix $* --silent --no-package-lock --ignore-scripts --no-audit && touch $@

test: all $(DCMJS)/node_modules
	ctest -j 2 --test-dir "$(BUILD)" --output-on-failure --no-tests=error
	OMP_NUM_THREADS=1 python -m pytest -m "not long" -n 2 --dist loadfile --max-worker-restart 0 \
		$(PYTEST_FLAGS)

# The C tests again, under AddressSanitizer and UndefinedBehaviorSanitizer.
sanitize: $(STAMP)
	$(CONFIGURE) -B "$(BUILD)/sanitize" -DORBITD_SANITIZE=ON
	cmake --build "$(BUILD)/sanitize"
	ctest -j 2 --test-dir "$(BUILD)/sanitize" --output-on-failure --no-tests=error

# libFuzzer needs clang, which the environment has for the sake of clang-tidy.
FUZZ_SECONDS ?= 60
CLANG_FLAGS = --target=$$(gcc -dumpmachine) --sysroot=$$(gcc -print-sysroot) --gcc-toolchain=$(ENV) \
	-isystem$(ENV)/include
fuzz: $(STAMP)
	$(CONFIGURE) -B "$(BUILD)/fuzz" -DORBITD_FUZZ=ON -DORBITD_SANITIZE=ON \
		-DCMAKE_C_COMPILER="$(ENV)/bin/clang-22" -DCMAKE_C_FLAGS="$(CLANG_FLAGS)" \
		-DCMAKE_CXX_COMPILER="$(ENV)/bin/clang++-22" -DCMAKE_CXX_FLAGS="$(CLANG_FLAGS)"
	cmake --build "$(BUILD)/fuzz" --target fuzzers
	python tests/fuzz/fuzz.py "$(BUILD)/fuzz" $(FUZZ_SECONDS)

lint: configure
	python scripts/check_layers.py .
	@clang-format --dry-run --Werror $(C_FILES)
	ruff format --check .
	ruff check .
	mypy
	run-clang-tidy -quiet -hide-progress -p "$(BUILD)" $(TIDY_FLAGS)

format: $(STAMP)
	@clang-format -i $(C_FILES)
	ruff format .

# The folder travels in the environment, so that no character of its name needs quoting.
demo: export ORBITD_SCAN := $(value SCAN)
demo: all
	@PYTHONPATH=models python demo/demo.py "$(BUILD)" $${ORBITD_SCAN:+"$$ORBITD_SCAN"}

# The viewer as its makers built it. What it lists as dependencies is needed only to build it.
$(BUILD)/ohif/%: | $(STAMP)
	mkdir -p $@.part && cd $@.part && tar -xzf "$$(npm pack --silent @ohif/app@$*)" && rm *.tgz
	mv $@.part $@

long: all $(OHIF)/node_modules $(BUILD)/ohif/3.12.10 $(BUILD)/ohif/3.13.2
	python -m pytest -m long $(PYTEST_FLAGS)

# Each runs even if one before it has missed a target.
BENCH ?= series scans burst scale receiving latency fetch stow history site_training
bench: all
	@missed=0; for name in $(BENCH); do python tests/bench/$$name.py || missed=1; done; exit $$missed

# The whole check of the CUDA path. The tests take the card since their device is `auto`.
gpu:
	$(MAKE) CUDA=1 all
	$(MAKE) CUDA=0 test BUILD=build-cuda
	$(MAKE) CUDA=1 bench BENCH=gpu

# What a closed GPU server needs beside the working tree.
offline: all
	@PYTHONPATH=models python scripts/pack_offline.py "$(BUILD)"

train: $(STAMP)
	PYTHONPATH=models python -m training train --data "$${ORBITD_DATA:?name the folder of scans}"

clean:
	rm -rf "$(BUILD)"
