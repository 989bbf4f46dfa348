"""The `surrogate-ssm` command."""
