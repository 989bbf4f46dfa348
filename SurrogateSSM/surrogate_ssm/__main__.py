"""``python -m surrogate_ssm``."""

from surrogate_ssm.cli.main import main

raise SystemExit(main())
