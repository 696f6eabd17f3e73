"""Adapts Ray's Python processes to a small and busy test machine."""

import gc
import os
import signal
import sys

# The modules of the dashboard that serve jobs, the autoscaler's status, and the list of nodes.
DASHBOARD_MODULES = "JobHead,NodeHead,ReportHead,StateHead"


def runs(program):
    return any(word.endswith(program) for word in sys.orig_argv[:3])


def report_agent_port():
    """A raylet dies unless its dashboard agent reports a port within 15 s, which no setting extends. The port is
    known beforehand, so it is reported before the slow imports."""
    options = dict(word.split("=", 1) for word in sys.orig_argv if word.startswith("--") and "=" in word)
    file = f"{options['--session-dir']}/dashboard_agent_listen_port_{options['--node-id']}"
    with open(f"{file}.new", "w") as draft:
        draft.write(options["--listen-port"])
    os.rename(f"{file}.new", file)


def leave_out_unused_processes():
    """Each of Ray's processes spends about a second on imports, and a head starts up to sixteen."""
    gc.set_threshold(100_000)
    os.environ["RAY_enable_metrics_collection"] = "0"
    if runs("bin/ray") and "--head" in sys.argv and "--include-dashboard=false" not in sys.argv:
        os.environ["TAKES_JOBS"] = "1"
    takes_jobs = "TAKES_JOBS" in os.environ
    if runs("ray/dashboard/dashboard.py"):
        if not takes_jobs:
            os._exit(0)
        sys.argv.append(f"--modules-to-load={DASHBOARD_MODULES}")
    if runs("log_monitor.py") or runs("ray.util.client.server") or (runs("ray/dashboard/agent.py") and not takes_jobs):
        signal.pause()


if runs("ray/dashboard/agent.py"):
    report_agent_port()
# The benchmark times Ray as it is.
if "WHOLE_RAY" not in os.environ:
    leave_out_unused_processes()
