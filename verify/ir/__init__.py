"""LLVM IR as data: its model, and reading and printing it."""
