import subprocess
import sys

DROPS_AN_INTERRUPT = """
import contextlib, signal, time
from causalarc import interrupts

with interrupts.listening():
    with contextlib.suppress(KeyboardInterrupt):
        signal.raise_signal(signal.SIGTERM)
    try:
        for _ in range(1000):
            time.sleep(0.01)
    except KeyboardInterrupt:
        print("stopped")
"""


def test_an_interrupt_that_is_dropped_is_raised_again():
    done = subprocess.run([sys.executable, "-c", DROPS_AN_INTERRUPT], capture_output=True, text=True)
    assert (done.returncode, done.stdout.strip(), done.stderr) == (0, "stopped", "")
