"""The `verify` command. Each subcommand is a module, loaded only when it is used."""
