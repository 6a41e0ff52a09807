"""Learns which tests a shell command ran, without changing the command, its exit status or its output.

Variables make each interpreter load a small file from `probes/`, which writes records to the folder that `FLOW_PROBE`
names. A runner takes that variable away from its own children, so a run that a test starts is not recorded.
"""

import os
import shlex
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path

import msgspec

from dodo_flow.runners import cargo, go
from dodo_flow.runners.junit import JunitFiles
from dodo_flow.runners.results import Ending, TestCase, TestReport, merged, project_path

_PROBES = Path(__file__).with_name("probes")
# The programs that read each variable, or start one that does.
_READERS = {
    "PYTHONPATH": ("python", "python3", "pytest", "coverage", "uv", "poetry", "pipenv", "pdm"),
    "NODE_OPTIONS": ("node",),
}
_SCRIPT_FILES = ("Makefile", "justfile", "package.json")
_STAND_IN = """#!/bin/sh
PATH=$(printf %s "$PATH" | tr : '\\n' | grep -vxF {folder} | paste -sd: -)
{export}
{restore}exec {program} "$@"
"""


class _Record(msgspec.Struct):
    """One line that a probe wrote. With no ending, the line only says that the runner started."""

    runner: str
    file: str = ""
    name: str = ""
    ending: Ending | None = None


class Probe:
    def __init__(self, scratch: Path, root: Path, cwd: Path, command: str, junit: str | None = None) -> None:
        """`scratch` is an empty or absent folder that the command can read and write. `junit` is a glob from `cwd`."""
        self._scratch, self._root, self._cwd, self._command = scratch, root, cwd, command
        self._records = scratch / "records"
        self._junit = JunitFiles(root, cwd, command, junit)

    def prepare(self) -> list[str]:
        """Fill the scratch folder, and give the command line that runs the command under the probe.

        A shell adds to the variables where the command runs, since only there are a container's own values known.
        """
        self._records.mkdir(parents=True, exist_ok=True)
        for probe in _PROBES.glob("*.*"):
            shutil.copyfile(probe, self._scratch / probe.name)
        preload = str(self._scratch / "preload.cjs").replace("\\", "\\\\").replace('"', '\\"')
        exports = {
            "PYTHONPATH": _export("PYTHONPATH", str(self._scratch), os.pathsep),
            "NODE_OPTIONS": _export("NODE_OPTIONS", f'--require "{preload}"', " "),
        }
        lines = [f"export FLOW_PROBE={shlex.quote(str(self._records))}", go.export_flags(self._scratch / "go-exec.sh")]
        lines += [*exports.values(), *self._stand_ins(exports), 'exec sh -c "$1"']
        return ["sh", "-c", "\n".join(lines), "sh", self._command]

    def report(self, stdout: str, stderr: str) -> TestReport | None:
        """The tests of every known runner that the command ran, or None if it ran none."""
        reports = [
            *self._recorded(),
            *go.reports(self._records, self._root, self._cwd, stdout, stderr),
            *cargo.reports(self._root, self._cwd, self._command, stdout, stderr),
        ]
        return merged([*reports, *self._junit.reports(beside=reports)])

    def _stand_ins(self, exports: Mapping[str, str]) -> list[str]:
        """`PYTHONPATH=src pytest` drops the probe, so a script of the program's name, first on the path, adds it.

        Gives the shell's lines that put those scripts on the path whose programs are there.
        """
        scripts = [self._cwd / name for name in _SCRIPT_FILES]
        said = self._command + "".join(file.read_text("utf-8", "replace") for file in scripts if file.is_file())
        folder, lines = self._scratch / "bin", []
        for variable, export in exports.items():
            for program in _READERS[variable] if variable in said else ():
                folder.mkdir(exist_ok=True)
                _write_stand_in(folder / program, export)
                lines.append(f"command -v {program} >/dev/null || rm {shlex.quote(str(folder / program))}")
        return [*lines, _export("PATH", str(folder), os.pathsep)] if lines else []

    def _recorded(self) -> Iterator[TestReport]:
        relative = cache(lambda file: file and project_path(Path(file), self._root))
        for log in sorted(self._records.glob("*.jsonl")):
            for line in log.read_bytes().splitlines():
                with suppress(msgspec.DecodeError, UnicodeDecodeError):  # A runner was killed as it wrote.
                    record = msgspec.json.decode(line, type=_Record)
                    tests = [TestCase(relative(record.file), record.name, record.ending)] if record.ending else []
                    yield TestReport(record.runner, tests)


def _export(variable: str, ours: str, separator: str) -> str:
    """A shell's line that puts `ours` at the start of the variable, unless the variable has it."""
    ours, theirs = shlex.quote(ours), f'"${{{variable}:+{separator}${variable}}}"'
    return f'case "${variable}" in *{ours}*) ;; *) export {variable}={ours}{theirs} ;; esac'


def _write_stand_in(script: Path, export: str) -> None:
    folder = shlex.quote(str(script.parent))
    # npm is itself a node program, and the script that npm runs is the one that sets the variable.
    restore = f"program=$(command -v {script.name})\nPATH={folder}:$PATH\n" if script.name == "node" else ""
    program = '"$program"' if restore else script.name
    text = _STAND_IN.format(folder=folder, export=export, restore=restore, program=program)
    script.write_bytes(os.fsencode(text))
    script.chmod(0o755)
