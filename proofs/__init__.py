"""Every other claim that `verify all` checks: rewrites, loop facts and known-wrong lowerings."""
