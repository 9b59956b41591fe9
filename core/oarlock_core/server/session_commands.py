"""Commands that act on one session."""

from typing import Any

from ..agent import Decision
from ..board import Board
from ..context import context_report
from ..extensions import CALL, Setup, refuse_mistyped_command
from ..protocol import commands
from ..protocol.entries import Compaction
from ..protocol.errors import OarlockError
from ..protocol.integrations import SupplyMcpServers
from ..protocol.prompts import Caps
from ..providers import is_external
from ..sessions import Client, Services, Sessions, changed_files, diffs, export, own_part, undo

READING = (
    commands.GetSnapshot,
    commands.Replay,
    commands.GetEntries,
    commands.ExportSession,
    commands.InspectContext,
    commands.GetDiffs,
)
IN_A_ROOM = (*READING, commands.Approve, commands.Answer, commands.StopTurn, commands.StopJob)


async def handle_session_command(
    services: Services,
    sessions: Sessions,
    board: Board,
    command: commands.SessionCommand[Any],
    client: Client,
) -> object:
    session = sessions.get(command.session_id)
    state = session.state
    if state.info.parent and not isinstance(command, READING):
        raise OarlockError("session_is_agent")
    if state.info.room_id and not isinstance(command, IN_A_ROOM):
        raise OarlockError("session_is_teammate")
    client.followed.add(command.session_id)
    match command:
        case commands.GetSnapshot():
            return state.snapshot()
        case commands.Replay():
            return state.feed.replay(command.epoch, command.sequence)
        case commands.GetEntries():
            return state.journal.page(command.position, command.direction, command.limit)
        case commands.ConfigureSession():
            return sessions.configure(command)
        case commands.DeleteSession():
            await sessions.delete(command.session_id)
            await sessions.eraser.erase()
        case commands.ExportSession():
            return export.as_json(state) if command.format == "json" else export.as_markdown(state)
        case commands.ForkSession():
            fork = sessions.fork(command.session_id, command.request_id, command.entry_id)
            board.adopt(fork)
            client.followed.add(fork.id)
            return fork
        case commands.StartTurn():
            # An external agent has commands of its own.
            if CALL.fullmatch(text := command.message.text) and not is_external(state.info.model):
                setup = Setup(services.store, state.workspace.policy)
                refuse_mistyped_command(text, setup, client.kind == "window")
            terms = command.detached, command.unattended, command.caps, command.allow
            return await session.start(command.message, services.launches.create(client, *terms))
        case commands.ResumeTurn():
            terms = command.detached, command.unattended, command.caps, command.allow
            launch = services.launches.create(client, *terms)
            if launch.terms.keeps_caps and not board.task_of(state.info.id):  # A task has its own.
                earlier = state.journal.table.slot("caps", Caps)
                launch.terms.caps = command.caps.filled_from(earlier or Caps())
            await session.resume(command.request_id, launch)
        case commands.StopTurn():
            return await session.stop()
        case commands.WithdrawMessage():
            return session.withdraw(command.request_id)
        case commands.Approve():
            state.prompts.approve(command.prompt_id, Decision(command.choice, command.feedback))
        case commands.Answer():
            state.prompts.answer(command.prompt_id, command.answers)
        case commands.InspectContext():
            return context_report(
                *session.context(), state.journal.table.visible_of_kind(Compaction)
            )
        case commands.Compact():
            launch = services.launches.create(client, detached=False)
            await session.compact(launch, command.instructions)
        case commands.GetDiffs():
            return await diffs(state.workspace, undo.recorded(state, command.change_ids))
        case commands.PreviewRewind():
            changes = state.journal.disk.standing(undo.point_before(state, command.entry_id))
            return await changed_files(state.workspace, own_part(changes))
        case commands.PreviewReversal():
            return await undo.preview_reversal(state, command.entry_id)
        case commands.RevertChanges():
            async with session.exclusive():
                await undo.revert(state, command.change_ids, command.direction == "undo")
        case commands.RewindSession():
            async with session.rewinding():
                what = command.conversation, command.files
                await undo.rewind(state, command.entry_id, *what, command.keep)
        case commands.ReverseRewind():
            async with session.rewinding():
                await undo.reverse_rewind(state, command.entry_id, command.files, command.keep)
        case SupplyMcpServers():
            about = client.id, command.session_id, state.workspace.project
            return services.integrations.mcp.supplied.supply(*about, command.servers)
        case commands.StopJob():
            await state.workspace.shell.stop_job(command.job_id)
        case commands.PublishPort():
            return await state.workspace.shell.publish(command.job_id, command.port)
        case _:
            raise NotImplementedError(command.method)
    if isinstance(
        command, commands.RevertChanges | commands.RewindSession | commands.ReverseRewind
    ):
        sessions.tell_family(command.session_id)
        board.note_undo(command.session_id)
    return None
