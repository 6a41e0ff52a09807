"""Where flow cannot run, it says so."""

import subprocess
import sys

AS_ON_WINDOWS = (
    "import sys; sys.platform = 'win32'; sys.modules['fcntl'] = None; import dodo_flow.__main__ as m; m.main()"
)


def test_native_windows_is_told_what_is_supported(tmp_path):
    done = subprocess.run([sys.executable, "-c", AS_ON_WINDOWS, "status"], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2
    assert "Linux, macOS and WSL" in done.stderr
