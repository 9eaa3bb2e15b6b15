"""From YAML files and the command line to a typed, checked configuration."""
