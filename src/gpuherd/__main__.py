import sys

from gpuherd.cli.main import main

sys.exit(main())
