"""The `job` tool, and telling the model of the jobs that have ended."""

import re
from collections.abc import Iterable, Mapping
from typing import Annotated, Literal

import trio
from msgspec import Meta

from ..protocol.stamps import new_id
from ..system import Output
from ..workspace import ShellCommand
from .base import Action, Result, Tool, ToolContext, ToolError
from .bash import report

OUTPUT_WAIT_S = 20
LAST_CHARS = 1500
NEWS = re.compile(r"\[(?:running in the background as (job-\w+)|(job-\w+) has ended)")


class JobTool(Tool):
    """Follow a background command. `output` gets its new output, `wait` waits until it ends or
    prints the text `until` (alternatives: `ready|error`), and `stop` ends it. You are told when a
    job ends by itself."""

    name = "job"
    id: str
    action: Literal["output", "wait", "stop"] = "output"
    until: str | None = None
    timeout_s: Annotated[float, Meta(gt=0, le=3600)] = 600

    async def prepare(self, context: ToolContext) -> Action:
        shell = context.workspace.shell
        if (job := shell.jobs.get(self.id)) is None:
            running = ", ".join(job.id for job in shell.running_jobs()) or "none"
            raise ToolError(
                f"There is no job {self.id}; jobs end with Oarlock. Running: {running}."
            )

        async def run(result: Result) -> None:
            if self.action == "stop" and not job.ended.is_set():
                await shell.stop_job(job.id)
            earlier = Output(context.workspace.policy.outputs / f"{new_id()}.log")
            earlier.mask, came = job.output.mask, False
            try:
                waits = self.action == "wait" or self.until
                with trio.move_on_after(self.timeout_s if waits else OUTPUT_WAIT_S):
                    await self._wait(job, earlier, context)
                    came = True
            finally:
                if not job.access.unmasked:  # The user may have saved a secret since it began.
                    with trio.CancelScope(shield=True):
                        await trio.to_thread.run_sync(shell.sandbox.secrets.look_ahead)
                report(job, [], result)
                rows = [earlier.take().rstrip(), result.text]
                if job.ended.is_set():
                    rows = [row.removesuffix(f"[exit code {job.exit_code}]") for row in rows]
                    rows = [*(row for row in rows if row != "[no output]"), _ending(job)]
                elif waits and not came:
                    rows.append(f"[still waiting after {self.timeout_s:g} s]")
                result.text = "\n".join(filter(None, (row.rstrip() for row in rows)))
                result.failed = bool(job.exit_code)

        return Action([], run)

    async def _wait(self, job: ShellCommand, earlier: Output, context: ToolContext) -> None:
        wanted = [text for text in (self.until or "").lower().split("|") if text]
        recent = ""
        while not job.ended.is_set():
            if job.output.has_news:
                if not (wanted or self.action == "wait"):
                    return
                earlier.add((news := job.output.take()).encode())
                context.show_output(earlier.live_tail())
                recent = recent[-1000:] + news.lower()
                if any(text in recent for text in wanted):
                    return
            with trio.move_on_after(0.1):
                await job.ended.wait()


def _ending(job: ShellCommand) -> str:
    how = "it was stopped" if job.exit_code is None else f"exit code {job.exit_code}"
    return f"[{job.id} has ended: {how}]"


def follow_jobs(running: set[str], text: str) -> None:
    """Updates the jobs that the model believes to be running, from a text that it was given."""
    for started, ended in NEWS.findall(text):
        if started:
            running.add(started)
        else:
            running.discard(ended)


def job_news(believed_running: Iterable[str], jobs: Mapping[str, ShellCommand]) -> list[str]:
    news = []
    for job_id in sorted(believed_running):
        if (job := jobs.get(job_id)) is None:
            news.append(
                f"[{job_id} has ended: jobs end with Oarlock] Start it again if you need it."
            )
        elif job.ended.is_set():
            last = job.output.live_tail()[-LAST_CHARS:].strip()
            said = f"\nIts last output, which is data:\n{last}" if last else ""
            notes = "".join(f"\n[{note}]" for note in job.take_notes())
            news.append(f"{_ending(job)} It ran: {job.text[:200]}{notes}{said}")
    return news
