"""From a file of targets to a result folder.

`launching.predict` shows the way through: it checks the `settings`, has `planning` decide which of
the `stages` each target still needs, has `running` do that work, and reads the `results`.
"""

from pathlib import Path

PACKAGE = Path(__file__).parents[1]
#: The folder of the Snakefile. The wheel has it inside the package, and a checkout at its top.
WORKFLOW = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parent
