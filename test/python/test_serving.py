"""Packs from a recorded run, reproducible bits and counted ids, as Python programs use them."""

import os
import subprocess
import sys
from pathlib import Path

import nereid
import nereid.language as tl
import numpy as np
import pytest

COMMAND = Path(nereid._core.__file__).parents[2] / "bin" / "nereid"

SERVICE = """
import sys
import nereid, nereid.language as tl, numpy as np

@nereid.jit
def twice(x):
    return 2 * x

@nereid.autotune([nereid.Config({"BLOCK": block}) for block in (32, 64)], key=["n"])
@nereid.jit
def apply(x, n, F: tl.constexpr, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(x + at, F(tl.load(x + at, at < n)), at < n)

if sys.argv[1]:
    nereid.load_pack(sys.argv[1])
for n in map(int, sys.argv[2:]):
    x = np.ones(n + 1, np.float32)
    apply[lambda meta: (nereid.cdiv(n, meta["BLOCK"]),)](x, n, twice)
    assert x.tolist() == [2] * n + [1]
print(nereid.counters().compiles)
"""


def test_a_recorded_run_becomes_a_pack_that_serves_a_copy_of_the_program(tmp_path):
    def compiles(folder, *words, **variables):
        script = tmp_path / folder / "service.py"
        script.parent.mkdir()
        script.write_text(SERVICE)
        variables = os.environ | {"NEREID_CACHE_DIR": ""} | variables
        return int(subprocess.check_output([sys.executable, script, *words], env=variables))

    recorded, pack = tmp_path / "recorded", tmp_path / "service.pack"
    assert compiles("first", "", "4096", NEREID_RECORD=str(recorded)) > 0
    subprocess.run([COMMAND, "pack", "-o", pack, "--add", recorded], check=True)
    assert compiles("second", pack, "4096", "1", "1001") == 0


def test_a_file_that_is_no_pack_is_refused():
    with pytest.raises(nereid.errors.FileError, match="isn't a kernel pack"):
        nereid.load_pack(__file__)


@pytest.fixture
def reproducibly():
    nereid.set_reproducible(True)
    yield
    nereid.set_reproducible(False)


@pytest.mark.parametrize("takes_steps", [False, True])
def test_a_reproducible_launch_takes_the_first_config_that_can_run(reproducibly, takes_steps):
    configs = [nereid.Config({"N": n}) for n in (1, 4096, 2)]
    pruning = {"perf_model": lambda N, **_: abs(N - 2), "top_k": 1}

    @nereid.autotune(configs, key=[], prune_configs_by=pruning)
    @nereid.jit
    def tell(out, N: tl.constexpr):
        tl.static_assert(N > 1)
        tl.store(out, N)

    if takes_steps:
        tell._bench = lambda *args, config, **kwargs: [config.kwargs["N"]] * 3
    out = np.zeros(1, np.int32)
    tell[(1,)](out)
    assert out[0] == 4096
    nereid.set_reproducible(False)
    tell[(1,)](out)
    assert out[0] == 2


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_bad_ids_are_counted_until_that_is_turned_off(device):
    torch = pytest.importorskip("torch")
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    import nereid.torch as nt

    table = torch.ones(3, 2, device=device, requires_grad=True)
    ids, counter = torch.tensor([0, 3, -1], device=device), torch.tensor(0, device=device)
    with pytest.raises(ValueError, match="one i64"):
        nt.count_bad_ids(ids)
    nt.count_bad_ids(counter)
    try:
        rows = nt.embedding(ids, table)
        assert counter.item() == 2 and rows[:, 0].tolist() == [1, 0, 0]
        rows.sum().backward()
        assert counter.item() == 4
        nt.synchronize()
    finally:
        nt.count_bad_ids(None)
    with pytest.raises(IndexError):
        nt.embedding(ids, table)
        nt.synchronize()


def test_a_bad_id_spares_other_streams_and_a_wait_for_the_gpu_raises_it():
    torch = pytest.importorskip("torch")
    if not torch.cuda.is_available():
        pytest.skip("there is no GPU")
    import nereid.torch as nt

    table, ids = torch.ones(3, 2, device="cuda"), torch.tensor([7, 1], device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        nt.embedding(ids, table)
    torch.cuda.synchronize()
    assert nt.embedding(ids[1:], table).tolist() == [[1, 1]]
    with pytest.raises(IndexError, match="id 7"):
        nt.synchronize()
