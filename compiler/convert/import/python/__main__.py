"""bfzc runs this as: python3 ARCHIVE ANSWER_FILE SCRIPT [ARGUMENTS]."""

import sys

from bfz_standin.runner import run

run(answer_path=sys.argv[1], script_argv=sys.argv[2:])
