import platform
import subprocess
import sys

import pytest

# In a process of its own, because the trimming thread never ends.
SCRIPT = """
import gc, sys, threading, weakref
from celery import signals
from greppa.processes import heap

class Cycle:
    pass

def short_task():
    signals.task_prerun.send(None)
    signals.task_postrun.send(None)

gc.disable()
heap.TRIM_SECONDS, heap.TRIM_SHARE = 0.01, 1
heap.trim_after_tasks(only_idle=sys.argv[1] == "True")
cycle, freed = Cycle(), threading.Event()
cycle.itself = cycle
weakref.finalize(cycle, freed.set)
del cycle

signals.task_prerun.send(None)
threading.Thread(target=short_task).start()
print(freed.wait(float(sys.argv[2])))
signals.task_postrun.send(None)
print(freed.wait(30))
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Other C libraries are left as they are.")
@pytest.mark.parametrize(("only_idle", "patience", "freed_meanwhile"), [(True, 1, False), (False, 30, True)])
def test_memory_is_given_back_during_a_task_only_where_a_pause_is_harmless(
    only_idle, patience, freed_meanwhile
):
    command = [sys.executable, "-c", SCRIPT, str(only_idle), str(patience)]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert printed.split() == [str(freed_meanwhile), "True"]
