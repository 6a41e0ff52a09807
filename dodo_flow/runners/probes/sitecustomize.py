"""Records what pytest and unittest run. Every Python that a check starts loads this file, so it suits old ones too."""

import os
import sys

_FOLDER = os.path.dirname(os.path.abspath(__file__))
_RECORDS = os.environ.get("FLOW_PROBE")
_running = []


def _record(runner, **fields):
    import json

    for name, value in fields.items():
        fields[name] = value.encode("utf-8", "replace").decode("utf-8")
    line = json.dumps(dict(fields, runner=runner)) + "\n"
    try:
        log = _open(_LOG, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o644)
        _write(log, line.encode("ascii"))
        _close(log)
    except OSError:
        pass


# Tests replace these functions, as with a fake file system.
_open, _write, _close = os.open, os.write, os.close
_LOG = os.path.join(_RECORDS or "", "python-" + str(os.getpid()) + ".jsonl")


def _begin(runner, run):
    """Whether `run` is the outermost one. Runs inside it, in this process or another, go unrecorded."""
    if _running:
        return False
    _running.append(run)
    os.environ.pop("FLOW_PROBE", None)
    _record(runner)
    return True


def _end(run):
    if _running and _running[0] is run:
        _running.pop()
        os.environ["FLOW_PROBE"] = _RECORDS


class _PytestRecorder:
    def __init__(self, config):
        self._root = str(getattr(config, "rootpath", None) or config.rootdir)
        self._files = {}
        self._raised = {}

    def pytest_itemcollected(self, item):
        # The id of a test outside pytest's root folder does not hold the path.
        self._files[item.nodeid] = str(getattr(item, "path", None) or item.fspath)

    def pytest_collectreport(self, report):
        if not report.passed:
            self._note(report, report.outcome)

    def pytest_runtest_makereport(self, item, call):
        # A hook can turn a failure into a pass, which is no more a pass than an expected failure is.
        self._raised[item.nodeid] = call.excinfo is not None

    def pytest_runtest_logreport(self, report):
        is_subtest = hasattr(report, "context")
        if report.failed:
            self._note(report, "failed")
        elif not is_subtest and (report.skipped or hasattr(report, "wasxfail")):
            self._note(report, "skipped")
        elif not is_subtest and report.passed and report.when == "call":
            self._note(report, "skipped" if self._raised.get(report.nodeid) else "passed")

    def _note(self, report, ending):
        file, _, name = report.nodeid.partition("::")
        file = self._files.get(report.nodeid) or os.path.join(self._root, file)
        _record("pytest", file=file, name=name.replace("::()", ""), ending=ending)


def pytest_addoption():
    if not _running:
        _record("pytest")  # A conftest.py that fails or exits stops pytest before it is configured.


def pytest_configure(config):
    if _begin("pytest", config):
        config.pluginmanager.register(_PytestRecorder(config))


def pytest_unconfigure(config):
    _end(config)


def _join_pytest(config):
    """Unlike PYTEST_PLUGINS, this cannot stop a pytest that does not find the probe, and adds nothing to the header."""
    if hasattr(config, "default_plugins"):
        sys.modules["flow_probe"] = _PROBE
        config.default_plugins = tuple(config.default_plugins) + ("flow_probe",)


_UNITTEST_ENDINGS = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addSubTest": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
    "addUnexpectedSuccess": "skipped",
}


def _module_file(name):
    file = getattr(sys.modules.get(name), "__file__", None)
    if file:
        return os.path.join(_STARTED_IN, file[:-1] if file.endswith(".pyc") else file)
    for folder in sys.path:
        for ending in (".py", "/__init__.py"):
            file = os.path.join(_STARTED_IN, folder, name.replace(".", "/") + ending)
            if os.path.isfile(file):
                return file
    return ""


def _unittest_place(test):
    """The file and name of a test, or of what unittest puts in the place of a module or class that did not run."""
    test = getattr(test, "test_case", test) if type(test).__name__ == "_SubTest" else test
    kind = type(test)
    if kind.__module__ == "unittest.loader":
        # Of a module that the command line names, unittest keeps only the last part of the name.
        asked = [each[:-3].replace("/", ".") if each.endswith(".py") else each for each in sys.argv[1:]]
        leading = [each.partition("." + test._testMethodName) for each in asked]
        name = next((start + last for start, last, _ in leading if last), test._testMethodName)
    elif kind.__module__ == "unittest.suite":
        name = test.id().partition("(")[2].rstrip(")")
    elif kind.__module__ == "doctest":
        return test._dt_test.filename or "", test.id()
    else:
        return _module_file(kind.__module__), kind.__name__ + "::" + getattr(test, "_testMethodName", "")
    if _module_file(name):
        return _module_file(name), ""
    if "/" in name:  # The command line names a file that is not there.
        return os.path.join(_STARTED_IN, name + ".py"), ""
    module, _, last = name.rpartition(".")
    return (_module_file(module), last) if module and _module_file(module) else ("", name)


def _before(owner, method, action):
    original = getattr(owner, method, None)

    def both(*arguments, **named):
        action(*arguments)
        return original(*arguments, **named)

    if original:
        setattr(owner, method, both)


def _follow_result(result, *_):
    def noting(method):
        def note(test, *details):
            if method != "addSubTest" or details[-1] is not None:
                file, name = _unittest_place(test)
                _record("unittest", file=file, name=name, ending=_UNITTEST_ENDINGS[method])

        return note

    if _begin("unittest", result):
        for method in _UNITTEST_ENDINGS:
            _before(result, method, noting(method))
        _before(result, "stopTestRun", lambda: _end(result))


def _join_unittest(unittest):
    _before(unittest.TestResult, "startTestRun", _follow_result)
    _before(unittest.TestProgram, "parseArgs", lambda *_: _running or _record("unittest"))
    script = getattr(sys.modules.get("__main__"), "__file__", "")
    if os.path.isfile(script) and not _running:
        import atexit
        import re

        # A file of test cases that is run as a script may exit early, or never call unittest.main().
        with open(script, "rb") as source:
            if re.search(r"(?m)^class \w+\((unittest\.)?\w*TestCase\)", source.read().decode("latin-1")):
                _record("unittest")
                atexit.register(_note_crash, os.path.abspath(script))


def _note_crash(script):
    if hasattr(sys, "last_value") and "pytest" not in sys.modules:  # pytest sets that for any failure.
        _record("unittest", file=script, ending="failed")


class _AfterImport:
    """Importing the runners here would slow every Python down, so each is joined once the program imports it."""

    def __init__(self):
        self._waiting = {"_pytest.config": _join_pytest, "unittest": _join_unittest}

    def find_spec(self, name, path=None, target=None):
        join = self._waiting.pop(name, None)
        if join is None:
            return None
        from importlib.util import find_spec

        spec = find_spec(name)
        if spec and hasattr(spec.loader, "get_source"):
            execute = spec.loader.exec_module

            def execute_and_join(module):
                execute(module)
                if module.__name__ == name:
                    join(module)

            spec.loader.exec_module = execute_and_join
        self._waiting[name] = join
        return spec


def _give_way():
    """Leave the search path as it would have been, and load the sitecustomize that this one hides."""
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _FOLDER]
    del sys.modules["sitecustomize"]
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if "sitecustomize" not in str(error):
            raise
    finally:
        sys.modules.setdefault("sitecustomize", _PROBE)


_PROBE = sys.modules[__name__]
if _RECORDS and sys.version_info[0] > 2:
    _STARTED_IN = os.path.abspath("")
    sys.meta_path.insert(0, _AfterImport())
_give_way()
