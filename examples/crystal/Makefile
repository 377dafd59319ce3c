CRYSTAL ?= crystal
VERIFY ?= $(firstword $(wildcard ../../.venv/bin/verify) verify)

.PHONY: verify
verify: build/checked.ll
	$(VERIFY) check $(VERIFYFLAGS)

# --cross-compile skips linking. The IR goes to the working directory.
build/checked.ll: checked.cr
	mkdir -p build
	cd build && $(CRYSTAL) build --prelude=empty --cross-compile --emit llvm-ir ../$< >/dev/null
