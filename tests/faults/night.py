"""Leaves a board of tasks with dependencies to the core, with no window and a fault every minute.

The repository is a clone of this one, and the checks are ruff and pytest. A client connects only
to answer questions, and after a kill of everything, as one would after a reboot.
"""

import argparse
import collections
import contextlib
import itertools
import json
import os
import random
import signal
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import psutil
from tests.support.board import BoardClient
from tests.support.driver import CoreProcess, until
from tests.support.environment import clean_environment
from tests.support.repositories import git
from tests.support.resident import core_pid, crash_core, kill_resident, resident_pids

from oarlock_core.scripted import Failure, Reply, ScriptedServer

from . import invariants
from .night_model import CHECKS, REQUESTS_PER_TASK, Bill, NightModel, kind_of

AT_ONCE = 4
FAULTS = ["kill_core", "outage", "pause", "reset", "kill_all", "429", "cut", "529"]
GROWTH_LIMIT = 1.15


def dependencies(count, chance):
    """Each ten is a feature, whose tasks come after up to two of its earlier ones."""
    earlier = {number: range(number - number % 10, number) for number in range(count)}
    return {
        number: chance.sample(choices, min(len(choices), chance.choice([0, 1, 1, 2])))
        for number, choices in earlier.items()
    }


class Night:
    def __init__(self, root, server, options):
        self.root, self.server, self.options = root, server, options
        self.chance, self.bill = random.Random(options.seed), Bill(server)
        self.env = clean_environment(root, server)
        self.after = dependencies(options.tasks, self.chance)
        self.counts, self.memory, self.faults = collections.Counter(), [], []
        seconds = 60 * options.minutes * AT_ONCE / options.tasks / (REQUESTS_PER_TASK + 1)
        self.model = NightModel(self.after, seconds)
        self.ids = {}

    def client(self):
        return CoreProcess(self.server, self.env)

    def oarlock(self, *arguments):
        command, options = ["oarlock", *arguments], {"env": self.env, "cwd": self.root}
        return subprocess.run(command, check=True, capture_output=True, **options).stdout

    def begin(self):
        git(self.root, "clone", "-q", str(Path(__file__).parents[2]), "repository")
        with self.client() as core:
            board = BoardClient(core, self.root / "repository")
            self.project_id, self.server.responder = board.id, self.model
            core.call("board.set_limit", limit=AT_ONCE)
            for number, after in self.after.items():
                fields = {"checks": CHECKS, "after": [self.ids[each] for each in after]}
                card = board.call("task.create", title=f"Night step {number}", **fields)
                self.ids[number] = card["id"]
            core.call("task.start", task_ids=list(self.ids.values()), detached=True)

    def inject(self, fault):
        seconds = self.chance.uniform(0.1, 0.4) * self.options.every
        if fault == "kill_core":
            crash_core(self.env)
        elif fault == "kill_all":
            kill_resident(self.env)
        elif fault == "pause":
            os.kill(pid := core_pid(self.env), signal.SIGSTOP)
            time.sleep(seconds)
            os.kill(pid, signal.SIGCONT)
        elif fault == "outage":
            self.server.go_down()
            time.sleep(seconds)
            self.server.come_up()
        elif fault in ("429", "529"):
            self.server.add(*[Failure(int(fault), headers={"retry-after": f"{seconds:.0f}"})] * 3)
        else:
            self.server.add(Reply("Broken off " * 20, delay=0.05, **{fault: True}))
        self.counts[f"fault {fault}"] += 1
        self.faults.append((time.monotonic(), fault))

    def attend(self):
        """Answers what waits, and says whether any work can still go on."""
        items = json.loads(self.oarlock("status", "--json"))["items"]
        for prompt in (prompt for item in items for prompt in item["prompts"]):
            assert prompt["kind"] == "question", prompt
            self.oarlock("answer", "Night answer: yes", "--id", prompt["id"])
            self.counts["answers"] += 1
        return any(item["state"] not in ("ended", "queued") for item in items)

    def pass_the_time(self):
        began = time.monotonic()
        for number, fault in enumerate(itertools.cycle(FAULTS), 1):
            time.sleep(max(0, began + number * self.options.every - time.monotonic()))
            if not (pid := core_pid(self.env)):
                break
            self.memory.append(psutil.Process(pid).memory_info().rss / 2**20)
            # The last quarter has no kill, so that a leak has time to show.
            late = time.monotonic() - began > 45 * self.options.minutes
            self.inject("reset" if late and fault.startswith("kill") else fault)
            if not self.attend():
                break
            overdue = time.monotonic() - began > 120 * self.options.minutes + 120
            assert not overdue, f"the work does not end:\n{self.oarlock('status').decode()}"
        self.counts["minutes"] = round((time.monotonic() - began) / 60)

    def doomed(self, number):
        return kind_of(number) == "hopeless" or any(map(self.doomed, self.after[number]))

    def check_task(self, number, task):
        work = task["card"]["work"]
        if any(map(self.doomed, self.after[number])):
            assert (work["state"], bool(work["held_by"])) == ("queued", True), task
            return "held back by a task that failed"
        if kind_of(number) == "hopeless":
            assert (work["verified"], task["problem"]["code"]) == (False, "checks_failed"), task
            return "failed their checks, as they had to"
        assert work["verified"], task
        for check in CHECKS:
            where = {"cwd": task["place"]["folder"], "env": self.env}
            subprocess.run(check, shell=True, check=True, stdout=subprocess.DEVNULL, **where)
        return "verified, and passed their checks again outside Oarlock"

    def check(self):
        with self.client() as core:
            tasks = {n: core.call("task.get", task_id=id)["task"] for n, id in self.ids.items()}
            core.call("inbox.stop_all")
        self.counts.update(f"tasks {self.check_task(*each)}" for each in tasks.items())
        shown = sum(task["card"]["work"]["cost"] or 0 for task in tasks.values())
        bill = self.bill
        until(lambda: not resident_pids(self.env), "the idle core to exit")
        print(*(f"{name}: {count}" for name, count in sorted(self.counts.items())), sep="\n")
        print(f"Cards show ${shown:.6f}; {bill.answers} answers cost ${bill.dollars:.6f}")
        print("The core's memory before each fault, in MiB:", *map(round, self.memory))
        quarter = max(1, len(self.memory) // 4)
        early, late = median(self.memory[:quarter]), median(self.memory[-3:])
        print(f"The core's memory: {early:.0f} MiB in the first quarter, {late:.0f} MiB at the end")
        invariants.databases_are_sound(self.root / "data")
        assert self.server.rejections == []
        assert self.leftovers() == []
        assert late <= GROWTH_LIMIT * early
        assert abs(shown - bill.dollars) < 1e-6, bill.sent_around(self.faults)

    def leftovers(self):
        processes = psutil.process_iter(["cwd", "cmdline"])
        return [p.info for p in processes if str(self.root) in f"{p.info}"]


def main():
    parser = argparse.ArgumentParser("scripts/night", description=__doc__)
    parser.add_argument("--tasks", type=int, default=100)
    parser.add_argument("--minutes", type=float, default=60, help="the time to pace the model for")
    parser.add_argument("--every", type=float, default=60, help="seconds between faults")
    parser.add_argument("--seed", type=int, default=1)
    with contextlib.ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="oarlock-night-")))
        night = Night(root, stack.enter_context(ScriptedServer()), parser.parse_args())
        stack.callback(kill_resident, night.env)
        try:
            night.begin()
            night.pass_the_time()
            night.check()
        except BaseException:
            print("The core's log:", (root / "data/logs/core.log").read_text()[-6000:], sep="\n")
            raise
    print("Everything held.")


if __name__ == "__main__":
    main()
