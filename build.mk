# Builds the native library, the LLVM helper, the jar that holds them, and the test programs.

CC := clang-19
LLVM_CONFIG := llvm-config-19
JAVA_HOME ?= $(patsubst %/bin/javac,%,$(realpath $(shell command -v javac)))

WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wformat=2 -Wmissing-prototypes -Wvla -Wundef -Wimplicit-fallthrough \
	-Wno-missing-field-initializers -Werror
CPPFLAGS := -std=gnu17 -D_GNU_SOURCE -Isrc -isystem $(JAVA_HOME)/include -isystem $(JAVA_HOME)/include/linux \
	-isystem $(shell $(LLVM_CONFIG) --includedir)
CFLAGS := $(CPPFLAGS) $(WARNINGS) -MMD -MP -g -fPIC -fvisibility=hidden -ffp-contract=off
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
JAVAC := $(JAVA_HOME)/bin/javac -source 17 -target 17 -Xlint:all,-options -Werror -XDstringConcat=inline

HELPER_SOURCES := $(wildcard src/helper/*.c)
CLI_SOURCES := $(wildcard src/cli/*.c)
LIBRARY_SOURCES := $(filter-out $(HELPER_SOURCES) $(CLI_SOURCES),$(wildcard src/*/*.c src/*/*/*.c))
CORE_SOURCES := $(filter-out src/jvm/%,$(LIBRARY_SOURCES))
STORED := build/stored/dev/bromo/native
GLUE := build/glue/java/util/stream
GLUE_SUPERCLASSES := $(patsubst %,'$(GLUE)/Bromo%.class',Job Call Fold GroupFold Leaves Values Source Table Tracking \
	Pool$$Bulk Launch Partial Steps Sort$$Pass Scan$$Runs)

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: test-programs

build/objects/%.o: %.c build.mk
	@mkdir -p $(@D)
	@echo "cc $<"
	@$(CC) $(CFLAGS) -O2 -c $< -o $@

build/sanitized/%.o: %.c build.mk
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) -O1 $(SANITIZERS) -c $< -o $@

build/layout/java/util/stream/BromoLayout.java: build/objects/tools/java_layout.o
	@mkdir -p $(@D)
	@$(CC) -o build/java_layout $<
	@build/java_layout >$@

# The glue is part of java.util.stream, so the library defines it there, superclasses first.
build/glue.s: $(wildcard java/glue/java/util/stream/*.java) build/layout/java/util/stream/BromoLayout.java build.mk
	rm -rf build/glue
	@$(JAVAC) --patch-module java.base=java/glue:java/stubs:build/layout -implicit:none -XDignore.symbol.file \
		-d build/glue $(filter %.java,$^)
	@{ echo '.section .note.GNU-stack,"",@progbits; .section .rodata; .globl glue_classes, glue_classes_end; glue_classes:'; \
	for class in $$(ls $(GLUE_SUPERCLASSES) $(GLUE)/* -U | awk '!seen[$$0]++'); do \
		echo ".long 2f - 1f; 1: .incbin \"$$class\"; 2:"; \
	done; echo 'glue_classes_end:'; } >$@

build/libbromo.so: $(LIBRARY_SOURCES:%.c=build/objects/%.o) build/glue.s src/jvm/exports.map
	@echo "link $@"
	@$(CC) -shared -o $@ $(filter-out %.map,$^) -Wl,--version-script=src/jvm/exports.map,--no-undefined \
		-l:libjansson.a -l:libzstd.a -lm

# Inflating it would add to a first start.
$(STORED)/libbromo.so: build/libbromo.so
	@mkdir -p $(@D)
	strip --strip-debug -o $@ $<

build/bromo-llvm: $(HELPER_SOURCES:%.c=build/objects/%.o)
	@mkdir -p $(@D)
	@echo "link $@"
	@g++ -s -static-libstdc++ -static-libgcc -Wl,--gc-sections -o $@ $^ $(shell $(LLVM_CONFIG) --ldflags) \
		$(shell $(LLVM_CONFIG) --link-static --libs x86codegen nvptxcodegen passes irreader) -l:libz.a -l:libzstd.a

# These two go into the jar as they are: see src/jvm/unpack.c.
$(STORED)/bromo-llvm.zst: build/bromo-llvm
	@mkdir -p $(@D)
	python3 -c 'import struct, sys, zlib; b = sys.stdin.buffer.read(); \
		sys.stdout.buffer.write(struct.pack(">II", len(b), zlib.crc32(b)))' <$< >$(@:.zst=.sum)
	zstd --quiet --force -9 -o $@ $<

build/agent.stamp: $(shell find java/agent -name '*.java') build/glue.s build.mk
	@mkdir -p build/jar && find build/jar -name '*.class' -delete
	@$(JAVAC) --patch-module java.base=build/glue -d build/jar $(filter %.java,$^)
	@touch $@

# The notices of all that the native files link statically.
build/jar/META-INF/licenses: build.mk
	@mkdir -p $@
	@for package in llvm-19-dev libjansson-dev libxxhash-dev libzstd-dev zlib1g-dev opencl-c-headers \
		libstdc++-$$(g++ -dumpversion)-dev; do cp /usr/share/doc/$$package/copyright $@/$${package%-dev}.txt || exit 1; done
	@cp /usr/share/common-licenses/Apache-2.0 $@/Apache-2.0.txt
	@cp /usr/share/common-licenses/GPL-3 $@/GPL-3.txt
	@touch $@

build/bromo-sources.jar: build/agent.stamp
	$(JAVA_HOME)/bin/jar --create --file $@ -C java/agent dev

build/bromo-javadoc.jar: build/agent.stamp
	@$(JAVA_HOME)/bin/javadoc -quiet -Xdoclint:all,-missing -Werror --patch-module java.base=build/glue -cp build/jar \
		-d build/javadoc java/agent/dev/bromo/*.java
	$(JAVA_HOME)/bin/jar --create --file $@ -C build/javadoc .

build/bromo.jar: build/jar/META-INF/licenses $(STORED)/libbromo.so $(STORED)/bromo-llvm.zst build/agent.stamp java/agent/MANIFEST.MF
	$(JAVA_HOME)/bin/jar --create --file $@ --manifest java/agent/MANIFEST.MF -C build/jar .
	$(JAVA_HOME)/bin/jar --update --file $@ --no-compress -C build/stored .

build/bromo: $(patsubst %.c,build/objects/%.o,$(CLI_SOURCES) $(CORE_SOURCES))
	@echo "link $@"
	@$(CC) -o $@ $^ -l:libjansson.a -lm

build/tests/unit: $(patsubst %.c,build/sanitized/%.o,$(wildcard tests/unit/*.c) $(CORE_SOURCES))
	@mkdir -p $(@D)
	@$(CC) $(SANITIZERS) -o $@ $^ -lcmocka -ljansson -lm

build/tests/ir-opt: $(patsubst %.c,build/sanitized/%.o,tests/ir/ir_opt.c $(CORE_SOURCES))
	@mkdir -p $(@D)
	@$(CC) $(SANITIZERS) -o $@ $^ -ljansson -lm

build/tests/mpfr-check: build/objects/tests/math/mpfr_check.o
	@mkdir -p $(@D)
	@$(CC) -o $@ $^ -lmpfr -lm

build/tests/full-gpu/libcuda.so.1: build/objects/tests/cuda/full_gpu.o
	@mkdir -p $(@D)
	@$(CC) -shared -Wl,-soname,$(@F) -o $@ $^

build/tests/failing-allocator.so: build/objects/tests/production/failing_allocator.o
	@$(CC) -shared -o $@ $^

build/tests/cgroup-stand-in.so: build/objects/tests/safety/cgroup_stand_in.o
	@$(CC) -shared -o $@ $^

test-programs: build/tests/cgroup-stand-in.so

build/fuzzed/%.o: %.c build.mk
	@mkdir -p $(@D)
	@$(CC) $(CFLAGS) -O1 $(SANITIZERS) -fsanitize=fuzzer-no-link -c $< -o $@

build/tests/fuzz-%: build/fuzzed/tests/parsers/%.o \
		$(patsubst %.c,build/fuzzed/%.o,$(wildcard src/base/*.c src/classfile/*.c src/ir/*.c))
	@mkdir -p $(@D)
	@$(CC) $(SANITIZERS) -fsanitize=fuzzer -o $@ $^ -lm

test-programs: build/tests/failing-allocator.so build/tests/fuzz-class_file build/tests/fuzz-ir

GEN_SIMULATOR := $(wildcard src/base/*.c) $(patsubst %,src/device/gen/%.c,simulator flow execute math data_port) \
	$(patsubst %,src/target/gen/%.c,gen9 codec disassemble messages check zebin_read)
build/tests/simulated-gen/libOpenCL.so.1: $(patsubst %.c,build/objects/%.o,tests/gen/simulated_opencl.c $(GEN_SIMULATOR))
	@mkdir -p $(@D)
	@$(CC) -shared -o $@ $^ -Wl,--no-undefined -lm

test-programs: build/tests/simulated-gen/libOpenCL.so.1
test-programs: build/tests/full-gpu/libcuda.so.1 build/tests/unit build/tests/ir-opt build/tests/mpfr-check
	@echo $(CPPFLAGS) | tr ' ' '\n' >build/compile_flags.txt

-include $(shell find build -type f -name '*.d' 2>/dev/null)
