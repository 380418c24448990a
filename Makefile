# The entry points. Each installs what a fresh Debian or Ubuntu machine lacks; build.mk does the building.

BUILD_PACKAGES := clang-19 llvm-19-dev g++ \
	libjansson-dev libxxhash-dev libzstd-dev zstd zlib1g-dev opencl-c-headers python3 \
	$(if $(shell command -v javac),,default-jdk)
TEST_PACKAGES := clang-format-19 clang-tidy-19 libclang-rt-19-dev llvm-19-tools libcmocka-dev libmpfr-dev \
	pocl-opencl-icd ocl-icd-libopencl1 hsail-tools gccbrig-11 libhsail-rt-11-dev libigc-tools intel-opencl-icd \
	flake8 mypy shellcheck $(if $(shell command -v mvn),,maven)
BUILD := $(MAKE) --no-print-directory -j$(shell nproc) -f build.mk

PREFIX := $(HOME)/.local

.PHONY: all install demo test bench bench-limits bench-real bench-spellings format clean

all:
	@tools/packages $(BUILD_PACKAGES)
	@$(BUILD) build/bromo.jar build/bromo

demo: all
	demo/run.py

# Debian 12 has no JDK 21.
build/jdk-21/bin/java:
	micromamba create --quiet --yes --prefix $(abspath build/jdk-21) --channel conda-forge openjdk=21

test: all $(if $(shell command -v micromamba),build/jdk-21/bin/java)
	@tools/packages $(TEST_PACKAGES)
	@$(BUILD) test-programs
	tests/run.py $(TESTS)

build/ispc/bin/ispc:
	micromamba create --quiet --yes --prefix $(abspath build/ispc) --channel conda-forge ispc=1.17

# ISPC runs if it is named, or if no contender is.
WANTS_ISPC := $(or $(findstring ispc,$(BENCH)),$(if $(findstring --contenders,$(BENCH)),,yes))

bench: all $(if $(and $(WANTS_ISPC),$(shell command -v micromamba)),build/ispc/bin/ispc)
	@tools/packages $(if $(shell command -v mvn),,maven)
	bench/bench.py $(BENCH)

bench-limits: all
	bench/limits.py $(BENCH)

bench-real: all
	@tools/packages $(if $(shell command -v mvn),,maven)
	bench/real.py $(BENCH)

bench-spellings: all
	bench/spellings.py $(BENCH)

install: all
	@tools/packages $(if $(shell command -v mvn),,maven)
	@$(BUILD) build/bromo-sources.jar build/bromo-javadoc.jar
	install -D -m 755 build/bromo "$(PREFIX)/lib/bromo/bromo"
	install -m 644 build/bromo.jar "$(PREFIX)/lib/bromo/bromo.jar"
	mkdir -p "$(PREFIX)/bin"
	ln -sf ../lib/bromo/bromo "$(PREFIX)/bin/bromo"
	mvn --quiet --batch-mode install:install-file -Dfile=build/bromo.jar -DpomFile=java/pom.xml \
		-Dsources=build/bromo-sources.jar -Djavadoc=build/bromo-javadoc.jar $(MAVEN)

format:
	clang-format-19 -i $$(git ls-files '*.c' '*.h' '*.cpp' '*.cu' '*.cuh')

clean:
	rm -rf build
