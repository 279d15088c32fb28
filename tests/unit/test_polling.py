import subprocess
import sys

from gpuherd.play import polling
from gpuherd.util import layout

SLACKS = """
import os, runpy, sys
def show():
    print(open("/proc/self/timerslack_ns").read(), flush=True)
show()
runpy.run_path(sys.argv[1])
show()
if os.fork() == 0:
    show()
    # As Ansible's forks do: its exit handler would remove the same folder twice at once.
    os._exit(0)
os.wait()
"""


def test_the_action_plugin_slackens_the_timers_of_ansible_but_not_of_its_forks():
    plugin = layout.CONTENT / "action_plugins" / "gpuherd_begin.py"
    output = subprocess.check_output([sys.executable, "-c", SLACKS, plugin])
    before, after, in_a_fork = map(int, output.split())
    assert before == in_a_fork < after == polling.SLACK_NANOSECONDS
