"""Runs examples/gpt2 as a user would, and compares it with transformers' GPT-2."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
safetensors = pytest.importorskip("safetensors.torch")

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(os.environ.get("NEREID_BUILD", ROOT / "build")) / "bin"
# No size but a head's is a power of two, so that every mask matters.
VOCABULARY, POSITIONS = 211, 160
TINY = {"vocab_size": VOCABULARY, "n_positions": POSITIONS, "n_embd": 48, "n_head": 3, "n_layer": 2}
# Of the greatest logit.
TOLERANCES = {"f32": 2e-5, "f16": 1e-2, "bf16": 8e-2}
# The prompts' lengths. Products have blocks for one row, for a few and for many, and attention
# takes several turns past 128 tokens.
BATCHES = {"one token": [1], "pair": [9, 2], "ragged": [3, 140, 1, 65], "many": [1, 2] * 35}


@pytest.fixture(scope="module", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NEREID_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="module", params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    return request.param


def random_model(folder, dtype=torch.float32, **changes):
    torch.manual_seed(0)
    config = transformers.GPT2Config(**TINY | changes, bos_token_id=0, eos_token_id=0)
    model = transformers.GPT2LMHeadModel(config)
    # The usual start has no biases and no gains, which would hide mistakes in them.
    for name, parameter in model.named_parameters():
        is_gain = "ln_" in name and "weight" in name
        torch.nn.init.normal_(parameter, float(is_gain), 1.4 / config.n_embd**0.5)
    model.to(dtype).save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return random_model(tmp_path_factory.mktemp("tiny"))


@pytest.fixture
def copy(tiny, tmp_path):
    return shutil.copytree(tiny, tmp_path / "copy")


def random_prompts(lengths):
    return [
        np.random.default_rng(i).integers(VOCABULARY, size=n).tolist()
        for i, n in enumerate(lengths)
    ]


def run(*arguments, program="gpt2"):
    command = [BIN / program, "--kernels", ROOT / "examples/gpt2/kernels.py", *arguments]
    return subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=300)


def generate(folder, prompts, *options, program="gpt2"):
    result = run(folder, *options, *(",".join(map(str, p)) for p in prompts), program=program)
    assert result.returncode == 0, result.stderr
    return np.array([json.loads(f"[{line}]") for line in result.stdout.splitlines()])


@pytest.fixture
def compare(tmp_path):
    """Checks the logits of every new token, and returns the tokens and transformers' logits."""

    def check(folder, prompts, *options, dtype="f32", count=4, program="gpt2"):
        options = (*options, "--dtype", dtype, "--tokens", count, "--logits", tmp_path / "logits")
        tokens = generate(folder, prompts, *options, program=program)
        logits = np.fromfile(tmp_path / "logits", np.float32).reshape(count, len(prompts), -1)
        model = transformers.GPT2LMHeadModel.from_pretrained(folder, dtype=torch.float32)
        with torch.no_grad():
            texts = [[*prompt, *new[:-1]] for prompt, new in zip(prompts, tokens, strict=True)]
            expected = np.stack([model(torch.tensor([t])).logits[0, -count:] for t in texts])
        bound = TOLERANCES[dtype] * np.abs(expected).max()
        np.testing.assert_allclose(logits.swapaxes(0, 1), expected, rtol=0, atol=bound)
        if "--temperature" not in options:
            assert (tokens == logits.argmax(2).T).all()
            assert dtype != "f32" or (tokens == expected.argmax(2)).all()
        return tokens, expected

    return check


@pytest.mark.parametrize("dtype", ["f32", "f16"])
@pytest.mark.parametrize("batch", BATCHES)
def test_logits_and_tokens_are_pytorchs(compare, tiny, device, batch, dtype):
    compare(tiny, random_prompts(BATCHES[batch]), "--device", device, dtype=dtype)


def test_bf16(compare, tiny, device):
    compare(tiny, random_prompts([5, 3]), "--device", device, dtype="bf16")


@pytest.mark.parametrize("dtype, batch", [("f32", "pair"), ("f16", "ragged")])
def test_hoppers_mappings(compare, tiny, monkeypatch, dtype, batch):
    monkeypatch.setenv("NEREID_EMULATE", "sm_90")
    compare(tiny, random_prompts(BATCHES[batch]), "--device", "cpu", dtype=dtype)


def test_every_position_is_usable_within_bounds(compare, tiny, device, monkeypatch):
    monkeypatch.setenv("NEREID_CHECK", "1")
    compare(tiny, random_prompts([2, 7]), "--device", device, count=POSITIONS - 7)


@pytest.mark.parametrize("stored", [torch.float16, torch.bfloat16])
def test_narrow_checkpoints(compare, tmp_path, stored):
    compare(random_model(tmp_path / "model", stored), random_prompts([9]))


def test_an_own_head_and_other_settings(compare, tmp_path):
    changes = {"tie_word_embeddings": False, "n_inner": 50, "layer_norm_epsilon": 0.1}
    compare(random_model(tmp_path / "model", **changes), random_prompts([9]))


def test_names_without_a_prefix_beside_a_mask(compare, copy):
    tensors = safetensors.load_file(copy / "model.safetensors")
    tensors = {name.removeprefix("transformer."): t.clone() for name, t in tensors.items()}
    tensors["h.0.attn.bias"] = torch.ones(1, 1, POSITIONS, POSITIONS, dtype=torch.bool).tril()
    safetensors.save_file(tensors, copy / "model.safetensors", {"format": "pt"})
    compare(copy, random_prompts([9]))


def test_sampling(compare, tiny, device):
    prompts, options = random_prompts([5, 3]), ("--device", device, "--temperature", 2)
    tokens, logits = compare(tiny, prompts, *options, "--top-k", 3, count=30)
    ranks = (logits > np.take_along_axis(logits, tokens[..., None], 2)).sum(2)
    # If each replay drew the same random number, a sequence would keep to one or two ranks.
    assert all(set(row) == {0, 1, 2} for row in ranks)

    options += ("--tokens", 30)
    assert (generate(tiny, prompts, *options, "--top-k", 3) == tokens).all()
    assert (generate(tiny, prompts, *options, "--top-k", 3, "--seed", 1) != tokens).any()
    greedy = generate(tiny, prompts, "--device", device, "--tokens", 30)
    assert (generate(tiny, prompts, *options, "--top-p", 1e-6) == greedy).all()


@pytest.fixture(scope="module")
def pack(tiny, device, tmp_path_factory):
    path = tmp_path_factory.mktemp("pack") / "tiny.pack"
    result = run(tiny, "--device", device, "--save-pack", path)
    assert result.returncode == 0, result.stderr
    return path


@pytest.mark.parametrize("sampling", [(), ("--temperature", 1, "--top-k", 5, "--top-p", 0.9)])
@pytest.mark.parametrize("batch", BATCHES)
def test_one_pack_serves_all_without_the_compiler(compare, tiny, device, pack, batch, sampling):
    options = ("--device", device, "--pack", pack, *sampling)
    compare(tiny, random_prompts(BATCHES[batch]), *options, program="gpt2-runtime")


def test_a_pack_for_a_named_target(compare, tiny, device, tmp_path):
    if device == "cuda":
        target = "sm_{}{}".format(*torch.cuda.get_device_capability())
    else:
        target = "x86-64-v2"
    options = ("--device", "cpu", "--dtype", "f16", "--target", target)
    result = run(tiny, *options, "--save-pack", tmp_path / "pack")
    assert result.returncode == 0, result.stderr
    options = ("--device", device, "--pack", tmp_path / "pack")
    compare(tiny, random_prompts([5, 3]), *options, dtype="f16", program="gpt2-runtime")


@pytest.mark.parametrize("device", ["cuda"], indirect=True)
@pytest.mark.parametrize("dtype", ["f32", "f16"])
def test_real_widths_from_a_pack(compare, device, tmp_path, dtype):
    """Only these get clusters and the head's wide blocks. They would take the CPU minutes."""
    sizes = {"vocab_size": 50257, "n_positions": 1024, "n_embd": 768, "n_head": 12, "n_layer": 1}
    model = random_model(tmp_path / "model", **sizes)
    result = run(model, "--device", device, "--dtype", dtype, "--save-pack", tmp_path / "pack")
    assert result.returncode == 0, result.stderr
    options = ("--device", device, "--pack", tmp_path / "pack")
    for lengths in ([1020], [1, 17, 33], BATCHES["many"]):
        compare(model, random_prompts(lengths), *options, dtype=dtype, program="gpt2-runtime")


def test_a_pack_says_what_it_lacks(tiny, device, pack):
    result = run(
        tiny, "--device", device, "--pack", pack, "--dtype", "f16", 1, program="gpt2-runtime"
    )
    assert_refused(result, "is a pointer to f16, not a pointer to f32")
    assert_refused(run(tiny, 1, program="gpt2-runtime"), "takes the compiler")


def test_distilgpt2(compare, device):
    hub = pytest.importorskip("huggingface_hub")
    try:
        for name in ("config.json", "model.safetensors"):
            folder = Path(hub.hf_hub_download("distilbert/distilgpt2", name)).parent
    except Exception as error:
        pytest.skip(f"distilgpt2 can't be downloaded: {error}")
    # "The quick brown fox jumps over the" and "Hello, my name is"
    prompts = [[464, 2068, 7586, 21831, 18045, 625, 262], [15496, 11, 616, 1438, 318]]
    compare(folder, prompts, "--device", device, count=3)


def assert_refused(result, message):
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["1", ""], "prompt 2 is empty"),
        ([f"1,{VOCABULARY}"], f"the id {VOCABULARY}, but the vocabulary is from 0 to 210"),
        (["-1"], "the id -1"),
        (["1,two"], "'two' isn't valid as a token id"),
        (["1,2", "--tokens", POSITIONS - 1], f"would pass the model's {POSITIONS} positions"),
        (["1", "--tokens", 2**63 - 1], "would pass"),
        (["1", "--tokens", 0], "--tokens must be at least 1"),
        (["1", "--tokens"], "--tokens needs a value"),
        (["1", "--dtype", "i8"], "--dtype must be"),
        (["1", "--top-p", 2], "top_p must be from 0 to 1"),
        (["1", "--beams", 2], "no option --beams"),
        (["1", "--logits", "missing/logits"], "missing/logits can't be written"),
        (["1", "--pack", "missing.pack"], "missing.pack"),
        ([], "either prompts or --save-pack"),
    ],
)
def test_bad_arguments(tiny, arguments, message):
    assert_refused(run(tiny, "--device", "cpu", *arguments), message)


@pytest.mark.parametrize(
    "name, damage, message",
    [
        ("model.safetensors", None, "model.safetensors: the file can't be opened"),
        ("model.safetensors", lambda data: b"", "truncated"),
        ("model.safetensors", lambda data: data[:100], "truncated"),
        ("model.safetensors", lambda data: data[:-1], "truncated"),
        ("model.safetensors", lambda data: b"version https://git-lfs", "safetensors format"),
        ("model.safetensors", lambda data: data.replace(b"{", b"?", 1), "parse error"),
        ("model.safetensors", lambda data: data.replace(b"[48]", b"[49]", 1), "don't suit"),
        ("model.safetensors", lambda data: data.replace(b"ln_f", b"ln_g"), "no tensor ln_f"),
        ("config.json", None, "config.json: the file can't be opened"),
        ("config.json", lambda data: data[:100], "parse error"),
        ("config.json", lambda data: data.replace(b"n_head", b"heads"), "'n_head' not found"),
    ],
)
def test_damaged_files(copy, name, damage, message):
    if damage:
        (copy / name).write_bytes(damage((copy / name).read_bytes()))
    else:
        (copy / name).unlink()
    assert_refused(run(copy, "--device", "cpu", "1"), message)


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"vocab_size": 300}, "wte.weight has the shape [211,48], but config.json needs [300,48]"),
        ({"n_layer": 3}, "no tensor h.2."),
        ({"n_head": 0}, "n_head must be from 1"),
        ({"n_head": 2}, "n_head times a power of two"),
        ({"activation_function": "relu"}, 'activation_function must be "gelu_new"'),
    ],
)
def test_configs_that_dont_fit(copy, changes, message):
    config = json.loads((copy / "config.json").read_text())
    (copy / "config.json").write_text(json.dumps(config | changes))
    assert_refused(run(copy, "--device", "cpu", "1"), message)
