import subprocess
from pathlib import Path


def test_one_fault_of_each_kind_loses_nothing():
    script = Path(__file__).parents[2] / "scripts/faults"
    run = subprocess.run([script], capture_output=True, text=True, timeout=600)
    assert "Everything held through 10 faults" in run.stdout, run.stdout + run.stderr
