"""Sets up the sandbox for each of one session's commands."""

import os
import re
import sys
from pathlib import Path

import trio

from ..git import Git, find_repository, in_thread
from ..protocol.stamps import new_id
from ..system import add_git_setting, environ, find_program, home, ports_on_macos
from . import bubblewrap, closed_files, filters, network, own_branch, seatbelt
from .confinement import Confinement
from .credentials import SETTINGS_FILES
from .hosts import NetworkHost
from .installed import expand
from .known_secrets import KnownSecrets
from .limits import CommandLimits
from .masking import Masks
from .placeholders import files_to_mount_on
from .policy import PathPolicy
from .private import StandIns, clear_way
from .protected import Survey
from .proxy import HostPolicy, Proxy
from .record import digest
from .remotes import login_for
from .variables import (
    CONNECT,
    add_login,
    add_options,
    sandboxed_variables,
    secret_values,
    unsandboxed_variables,
    use_proxy,
    withheld_variables,
)
from .view import ssh_agent
from .zones import TEMP, Access, Zones, is_within, rights_in


class SessionSandbox:
    """One session's namespaces, its stand-ins, and the secrets that it has been shown.

    It shares the credentials that were `committed` with the other sessions.
    """

    def __init__(self, policy: PathPolicy, committed: dict[str, str] | None = None) -> None:
        self._policy = policy
        self.secrets = KnownSecrets(policy, {} if committed is None else committed)
        self._stand_ins = StandIns(policy.scratch / "stand-ins")
        self._opening = trio.Lock()
        self._proxy_port = 0
        self.namespaces: network.Namespaces | None = None

    def without_sandbox(self, access: Access) -> Confinement:
        """Blocks."""
        if not access.unmasked:
            self.secrets.learn(self._policy.files.survey())
        masks = Masks({}) if access.unmasked else self.secrets.masks()
        return Confinement(unsandboxed_variables(self._policy.project), masks)

    async def set_up(
        self,
        text: str,
        access: Access,
        zones: Zones,
        registries: list[NetworkHost],
        open_ports: set[int],
        nursery: trio.Nursery,
    ) -> Confinement:
        """Its proxy runs in the nursery. Call `clear_up` after the command, however that ends."""
        policy, side = self._policy, network.host
        sources: dict[Path, Path] = {}
        if sys.platform == "linux":
            namespaces = await self._open_namespaces()
            side = namespaces.inside
            for path in (path for path, rights in zones.items() if rights in ("store", "cache")):
                layer = policy.scratch / "layers" / digest(os.fsencode(path))[:16]
                if merged := path.is_dir() and await namespaces.overlay(path, layer):
                    sources[path] = merged
        remotes = [remote for remote in access.remotes if remote.host]
        asked = [*access.hosts, *(r.host for r in remotes if r.host)]
        configured = [*registries, *(r.host for r in remotes if r.host and r.configured)]
        hosts = HostPolicy(policy.rules, asked, access.granted_hosts, configured)
        ports = {*access.host_ports, *hosts.loopback_ports()}
        proxy, port = None, 0
        if not access.network:
            # With the same port, the next command's variables are the same too.
            listener = await network.listen_preferring(side, self._proxy_port)
            port = self._proxy_port = listener.socket.getsockname()[1]
            proxy = Proxy(hosts, self._own_server)
            nursery.start_soon(proxy.serve, listener)
        logins = []
        for remote in remotes:
            if login := await in_thread(login_for, remote, policy.project):
                logins.append((remote, login))

        def prepare() -> Confinement:
            setup = self._describe(
                text, access, zones, [login[1] or login[0] for _, login in logins]
            )
            setup.proxy, setup.host_ports = proxy, ports
            if proxy:
                connect = self._stand_ins.file(CONNECT)
                use_proxy(
                    setup.variables, port, bool(hosts.allowed), hosts.opens_all_of_loopback, connect
                )
            for remote, login in logins:
                add_login(setup.variables, remote, login)
            try:
                self._confine(setup, access, dict(zones), sources, {port, *ports, *open_ports})
            except Exception:
                if setup.index_marks:
                    closed_files.unmark(setup.index_marks)
                raise
            return setup

        # A thread that has started is waited for, so what it begins always reaches `clear_up`.
        return await trio.to_thread.run_sync(prepare)

    async def _open_namespaces(self) -> network.Namespaces:
        async with self._opening:
            if not (self.namespaces and self.namespaces.alive):
                self.namespaces = await network.Namespaces.open()
            return self.namespaces

    async def _own_server(self, port: int) -> trio.SocketStream | None:
        return await network.connect(self.namespaces.inside, port) if self.namespaces else None

    def _describe(
        self, text: str, access: Access, zones: Zones, passwords: list[str]
    ) -> Confinement:
        policy, withheld = self._policy, withheld_variables()
        self.secrets.learn(survey := policy.files.survey())
        given = secret_values({n: v for n, v in withheld.items() if n in access.variables})
        given |= dict.fromkeys(passwords, "git-credential")
        revealed = [p for p in (*access.read_paths, *access.write_paths) if policy.is_secret(p)]
        revealed += [home() / ".ssh"] if any(remote.uses_ssh for remote in access.remotes) else []
        variables = sandboxed_variables(text, policy, access, zones, withheld)
        missing = [name for name in withheld if name not in variables]
        return Confinement(
            variables, self.secrets.masks(revealed, given), withheld=missing, survey=survey
        )

    def _confine(
        self,
        setup: Confinement,
        access: Access,
        zones: Zones,
        sources: dict[Path, Path],
        ports: set[int],
    ) -> None:
        policy, survey = self._policy, setup.survey
        assert survey
        self._add_stand_ins(zones, sources, survey)
        self._mark_closed_files(setup, access, zones, sources)
        branch = own_branch.OwnBranch.of(policy.project, policy.data.worktrees)
        if branch and access.git == "own_branch":
            setup.branch, setup.head = branch, branch.tip()
            for key, value in own_branch.SETTINGS.items():
                add_git_setting(setup.variables, key, value)
            if sys.platform == "linux":
                self._stage_git(setup, branch, setup.head, zones, sources)
        elif policy.files.index.secrets.checkout and access.git != "read":
            setup.head = Git(policy.project).commit_at("HEAD")
        if sys.platform == "darwin":
            setup.argv = self._seatbelt(setup.variables, access, zones, sources, ports)
        else:
            assert self.namespaces
            setup.mounted_on = files_to_mount_on(zones)
            words = bubblewrap.arguments(zones, sources, self._stand_ins, policy.project)
            limit = _process_limit(CommandLimits.of(policy.settings()))
            setup.argv = [*self.namespaces.entry(not access.network), *words, *limit]
            self._name_home_to_java(setup.variables, home())
        if not access.read_only:
            patterns = [p for s in ("Read", "Edit") for p in policy.rules.paths(s, "deny", "ask")]
            setup.baseline = policy.quarantine.begin(access, zones, survey, patterns, bool(branch))

    def _add_stand_ins(self, zones: Zones, sources: dict[Path, Path], survey: Survey) -> None:
        policy, secrets = self._policy, set(survey.secrets)
        for path, rights in zones.items():
            if rights == "private":
                own = policy.cache / (
                    "home" if path == policy.view.home else digest(bytes(path))[:16]
                )
                sources[path] = policy.temp if path in (TEMP, Path("/var/tmp")) else own
                sources[path].mkdir(mode=0o700, parents=True, exist_ok=True)
            elif rights == "filtered":
                if path.name == "config" and (path.parent / "HEAD").exists():
                    text = filters.repository_settings(filters.read_text(path))
                else:
                    is_settings = path.name in SETTINGS_FILES or policy.view.is_tool(path)
                    text = filters.stand_in(path, is_settings)
                sources[path] = self._stand_ins.file(text)
        config = policy.view.home / ".gitconfig"
        if rights_in(zones, config) != "write" or config not in zones:
            own_settings = [
                s for s in policy.files.git_settings(policy.files.root) if s.scope == "global"
            ]
            pairs = [(setting.key, setting.value) for setting in own_settings]
            ignored = [p for p in secrets if zones.get(p) == "filtered"]
            if policy.rules.of("Read", "deny", "ask"):
                hidden = (path for path, rights in zones.items() if rights == "hidden")
                ignored += [p for p in hidden if policy.project in p.parents and p.is_dir()]
            more = self._git_excludes(dict(pairs), ignored)
            if text := filters.git_settings(pairs, more):
                zones[config], sources[config] = "filtered", self._stand_ins.file(text)

    def _mark_closed_files(
        self, setup: Confinement, access: Access, zones: Zones, sources: dict[Path, Path]
    ) -> None:
        policy = self._policy
        secrets = setup.survey.secrets if setup.survey else []
        hidden = {path for path in secrets if rights_in(zones, path) not in ("read", "write")}
        if policy.rules.of("Read", "deny", "ask"):
            hidden |= {path for path, rights in zones.items() if rights == "hidden"}
        if not (hidden and (git := find_repository(policy.project))):
            return
        if not (closed := sorted(path for path in hidden if git.root in path.parents)):
            return
        index = git.git_dir / "index"
        if access.git != "read":
            setup.index_marks = closed_files.mark(git, closed, policy.data.sandbox)
        elif (
            sys.platform == "linux"
            and rights_in(zones, index) == "read"
            and (copy := closed_files.marked_copy(git, closed, policy.scratch / "stand-ins"))
        ):
            zones[index], sources[index] = "filtered", copy

    def _git_excludes(self, settings: dict[str, str], paths: list[Path]) -> dict[str, str]:
        """Git is told to ignore the secrets, or `git add -A` would commit their stand-ins, and
        closed folders, or it would warn of each."""
        own = settings.get("core.excludesfile", "$XDG_CONFIG_HOME/git/ignore")
        lines = [filters.read_text(expand(own, environ()) or "")]
        for path in sorted(paths):
            if repository := find_repository(path.parent):
                name = path.relative_to(repository.root).as_posix()
                lines.append("/" + re.sub(r"[\\*?\[ ]", r"\\\g<0>", name).replace("\n", "?"))
        text = "\n".join(lines).strip("\n")
        return {"core.excludesfile": str(self._stand_ins.file(f"{text}\n"))} if text else {}

    def _stage_git(
        self,
        setup: Confinement,
        branch: own_branch.OwnBranch,
        tip: str,
        zones: Zones,
        sources: dict[Path, Path],
    ) -> None:
        setup.staged_git = self._policy.data.sandbox / f"commit-{new_id()}"
        staged = branch.stage(setup.staged_git, tip)
        for path in [path for path in zones if any(map(path.is_relative_to, staged))]:
            del zones[path]
        zones |= dict.fromkeys(staged, "write")
        zones[own_branch.REAL_OBJECTS] = "read"
        sources |= staged | {own_branch.REAL_OBJECTS: branch.repository.common_dir / "objects"}

    def _seatbelt(
        self,
        variables: dict[str, str],
        access: Access,
        zones: Zones,
        sources: dict[Path, Path],
        open_ports: set[int],
    ) -> list[str]:
        """Nothing can be mounted, so HOME names the private home, which links to the tools."""
        policy, real = self._policy, self._policy.view.home
        if private := sources.get(real):
            for path, rights in zones.items():
                shown = rights in ("read", "store", "filtered", "link") and policy.view.is_tool(
                    path
                )
                shown |= path == real / ".gitconfig" or (path == real / ".ssh" and rights == "read")
                nested = any(zones.get(f) in ("read", "store", "link") for f in path.parents)
                if shown and not nested and path != real and is_within(str(path), str(real)):
                    relative = path.relative_to(real).as_posix()
                    clear_way(private, relative, False, str(sources.get(path, path)))
            zones[private], variables["HOME"] = "write", str(private)
            self._name_home_to_java(variables, private)
        variables["TMPDIR"] = seatbelt.short_name_for(policy.temp)
        # Java would otherwise bind ::ffff:127.0.0.1, which Seatbelt does not count as localhost.
        add_options(variables, "JAVA_TOOL_OPTIONS", "-Djava.net.preferIPv4Stack=true")
        closed = set(ports_on_macos()) - open_ports
        uses_tls = bool(access.hosts or access.granted_hosts or access.registries or access.remotes)
        sockets = filter(None, [ssh_agent(access)])
        return seatbelt.arguments(zones, access.network, closed, uses_tls, sockets)

    def _name_home_to_java(self, variables: dict[str, str], folder: Path) -> None:
        """Java takes the home from the user database, where it may be another, or missing."""
        for name in ("MAVEN_OPTS", "GRADLE_OPTS") if " " not in str(folder) else ():
            if "-Duser.home" not in variables.get(name, ""):
                add_options(variables, name, f"-Duser.home={folder}")

    def close(self) -> None:
        if self.namespaces:
            self.namespaces.close()
        self.namespaces = None


def _process_limit(limits: CommandLimits) -> list[str]:
    """Holds a fork bomb until it is noticed. Before Linux 5.14 it would count the user's others."""
    prlimit = find_program("prlimit")
    if sys.platform != "linux" or not (prlimit and prlimit.startswith(("/usr/", "/bin/"))):
        return []
    import resource

    version = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
    wanted, most = 2 * limits.processes, resource.getrlimit(resource.RLIMIT_NPROC)[1]
    fits = most == resource.RLIM_INFINITY or wanted < most
    return [prlimit, f"--nproc={wanted}", "--"] if fits and version >= (5, 14) else []
