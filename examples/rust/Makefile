RUSTC ?= rustc
VERIFY ?= $(firstword $(wildcard ../../.venv/bin/verify) verify)

.PHONY: verify
verify: build/checked.ll
	$(VERIFY) check $(VERIFYFLAGS)

build/checked.ll: checked.rs
	mkdir -p build
	$(RUSTC) --edition 2021 --crate-type lib -C opt-level=3 -C overflow-checks=on \
		-C debuginfo=1 -C codegen-units=1 --emit llvm-ir $< -o $@
