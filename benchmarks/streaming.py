"""Memory and CPU time to read a large JSON Lines file, beside a bare loop over `json.loads`.

    python -m benchmarks.streaming [MEGABYTES]

Exits with 1 if reading it all takes more memory than reading a tenth of it, give or take the margin.
"""

import json
import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import causalarc
from causalarc.files import json_line

MARGIN = 10  # MB
READERS = {
    "json.loads": "import json\ncount = sum(1 for line in open(path) if json.loads(line))",
    "Source": "from causalarc.datasets.sources import Source\ncount = sum(1 for _ in Source(path))",
}
# Linux carries the peak that getrusage gives over from the parent; the one in /proc starts afresh.
REPORT = "print(count, [line.split()[1] for line in open('/proc/self/status') if line.startswith('VmHWM')][0])"


def write(path, records, size):
    with path.open("wb") as file:
        count = 0
        while file.tell() < size:
            file.write(json_line(records[count % len(records)] | {"id": f"task-{count}"}))
            count += 1


def read(code, path):
    """Tasks, peak megabytes and CPU seconds."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    script = f"path = {json.dumps(str(path))}\n{code}\n{REPORT}"
    count, peak = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.split()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return int(count), int(peak) / 1000, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    megabytes = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    records = [task.record() for task in causalarc.generate("standard", n=200)]
    peaks = []
    with TemporaryDirectory() as folder:
        path = Path(folder, "tasks.jsonl")
        for size in (megabytes // 10, megabytes):
            write(path, records, size * 10**6)
            for name, code in READERS.items():
                count, peak, seconds = read(code, path)
                print(f"{size:>6} MB  {name:<11}{count:>10,} tasks {peak:>6.0f} MB peak {seconds:>7.1f} CPU s")
            peaks.append(peak)
    return int(peaks[1] > peaks[0] + MARGIN)


if __name__ == "__main__":
    sys.exit(main())
