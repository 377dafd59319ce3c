CLANG ?= $(shell command -v clang || echo clang-19)
VERIFY ?= $(firstword $(wildcard ../../.venv/bin/verify) verify)

.PHONY: verify
verify: build/checked.ll
	$(VERIFY) check $(VERIFYFLAGS)

# -O0 keeps undefined behaviour in view, and -g lets reports point at source lines.
build/checked.ll: checked.c
	mkdir -p build
	$(CLANG) -O0 -g -S -emit-llvm $< -o $@
