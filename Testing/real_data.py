"""Where the real data lies. It is not part of the project, whose licence it does not share."""

import os
from pathlib import Path

DATA = Path(os.environ.get("SURROGATE_SSM_DATA", Path(__file__).parents[2] / "shared" / "data"))
