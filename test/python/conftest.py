import os
import subprocess
import sys
import tempfile
import textwrap

import nereid
import numpy as np
import pytest

# Before the library reads it, so that no test sees an earlier run's cache.
_cache = tempfile.TemporaryDirectory(prefix="nereid-pytest-")
os.environ["NEREID_CACHE_DIR"] = _cache.name


@pytest.fixture
def gpu():
    if nereid.runtime.driver.active.get_current_target().backend != "cuda":
        pytest.skip("needs a GPU")
    return "cuda"


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    return request.getfixturevalue("gpu") if request.param == "cuda" else "cpu"


@pytest.fixture
def seeded():
    pytest.importorskip("torch").manual_seed(0)


@pytest.fixture
def fresh_compiler(tmp_path_factory, monkeypatch):
    torch = pytest.importorskip("torch")
    monkeypatch.setenv("TORCHINDUCTOR_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "inductor"))
    torch.compiler.reset()
    torch.manual_seed(0)


@pytest.fixture
def backend(device):
    """On the CPU Inductor waits for a C++ compiler, so it gets only the tests that are about it."""
    return "inductor" if device == "cuda" else "aot_eager"


@pytest.fixture
def launch(device):
    """Runs a kernel on copies of the arrays on the device, and copies them back."""

    def run(kernel, programs, *arguments, **options):
        if device == "cpu":
            return kernel[(programs,)](*arguments, **options)
        torch = pytest.importorskip("torch")
        given = [torch.from_numpy(a).cuda() if isinstance(a, np.ndarray) else a for a in arguments]
        compiled = kernel[(programs,)](*given, **options)
        nereid.synchronize()
        for array, tensor in zip(arguments, given, strict=True):
            if isinstance(array, np.ndarray):
                array[...] = tensor.cpu().numpy()
        return compiled

    return run


@pytest.fixture
def run_python(tmp_path):
    """Runs a script in a new process, and returns what it printed."""

    def run(source, *arguments, flags=(), **environment):
        script = tmp_path / "script.py"
        script.write_text(textwrap.dedent(source))
        command = [sys.executable, *flags, script, *arguments]
        result = subprocess.run(
            command, capture_output=True, text=True, env=os.environ | environment, timeout=300
        )
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    return run
