"""Eight clients list and prune under pgbench, with no error and no growth in memory."""
import contextlib
import re
import statistics
import subprocess
import sys
import time

import measure
from measure import MEGABYTE, megabytes, met
from warehouse import PER_DAY

CLIENTS = 8
ALLOWED_GROWTH = MEGABYTE


def run(bench):
    warehouse, db = bench.warehouse, bench.warehouse.db
    warehouse.table("events", bench.size)
    warehouse.table("skewed", bench.size, skewed=True)
    pgbench = subprocess.Popen(
        ["pgbench", "--no-vacuum", f"--client={CLIENTS}", f"--time={bench.seconds}",
         f"--define=days={bench.size // PER_DAY}", "--file=test/bench/clients.sql",
         f"--port={db.port}", db.dbname],
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    samples = {}
    start = time.monotonic()
    while pgbench.poll() is None and time.monotonic() - start < 0.95 * bench.seconds:
        for pid in db.column("SELECT pid FROM pg_stat_activity WHERE application_name = 'pgbench'"):
            with contextlib.suppress(FileNotFoundError):
                samples.setdefault(pid, []).append(measure.private_memory(pid))
        time.sleep(0.2)
    output = pgbench.communicate()[0]
    if pgbench.returncode != 0:
        sys.exit("pgbench met errors:\n" + output)

    # The first quarter is left to the server's own caches.
    def quarter(sizes, number):
        return statistics.median(sizes[(number - 1) * len(sizes) // 4:number * len(sizes) // 4])

    clients = sorted(samples.values(), key=len)[-CLIENTS:]
    early, late = max(((quarter(sizes, 2), quarter(sizes, 4)) for sizes in clients),
                      key=lambda pair: pair[1] - pair[0])
    rounds = int(re.search(r"actually processed: (\d+)", output)[1])
    result = bench.table(f"{CLIENTS} clients for {bench.seconds} seconds", "Rounds", "Errors",
                         "Backend that grew most, second quarter", "Last quarter", "Steady")
    result.add(f"{rounds:,}", "none", megabytes(early), megabytes(late),
               met(late - early < ALLOWED_GROWTH))
