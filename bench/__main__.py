import sys

from bench import alive2, commands, fuzzing, proving

BENCHMARKS = {
    "startup": commands.startup,
    "commands": commands.every_command,
    "scaling": commands.scaling,
    "sweep": commands.sweep,
    "easy": proving.easy,
    "hard": proving.hard,
    "slowest": proving.slowest,
    "fuzzing": fuzzing.rate,
    "alive2-easy": alive2.easy,
    "alive2-hard": alive2.hard,
}

if unknown := set(sys.argv[1:]) - set(BENCHMARKS):
    sys.exit(f"no benchmark {min(unknown)!r}; choose from {', '.join(BENCHMARKS)}")
for name in sys.argv[1:] or BENCHMARKS:
    print(f"== {name}", flush=True)
    for line in BENCHMARKS[name]():
        print(f"  {line}", flush=True)
