"""From LLVM IR to terms, with poison and undefined behaviour as the LangRef defines them."""
