import json
import os
import shutil
import socket
import subprocess
import sys
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace

import pytest

import causalarc
from causalarc.prompts.cases import Composer
from tests.evaluators.support import read_rows
from tests.training.tiny import TEMPLATE, heavy, tiny, tiny_weights  # noqa: F401

pytestmark = heavy
SHORT = Path(__file__).parents[2] / "examples" / "short_prompts"
PROMPTS = ["--setting", "ar", "--demos", "l1", "--pairs", 2, "--templates", SHORT]


@pytest.fixture
def train(cli, tiny):  # noqa: F811
    causalarc.save(causalarc.generate(worlds="count-corners", n=6, options={"size": 3}), "tasks.jsonl")

    def run(out, *arguments, source="tasks.jsonl", start=cli, **options):
        options = {"steps": 5, "batch_size": 4, "learning_rate": 0.01, "dtype": "float32", "rank": 4} | options
        chosen = [word for name, value in options.items() for word in ("--set", f"{name}={value}")]
        return start("train", source, *PROMPTS, "--model", tiny, *chosen, *arguments, "-o", out)

    return run


def losses(folder):
    return [row["loss"] for row in read_rows(f"{folder}/loss.jsonl")]


def adapter(folder):
    return Path(folder, "adapter_model.safetensors").read_bytes()


def fail_at(patch, step, error):
    from causalarc.training.learner import Learner

    begin = Learner.begin

    def failing(learner, at, process):
        if at == step:
            error()
        return begin(learner, at, process)

    patch.setattr(Learner, "begin", failing)


def reference_loss(network, folder, whole=False):
    """By transformers' own loss, an example at a time, on text that is put together here."""
    import torch
    import transformers

    tokenizer, total, count = transformers.AutoTokenizer.from_pretrained(folder), 0, 0
    for case in Composer(["ar"], ["l1"], 2, templates=SHORT).cases(causalarc.load("tasks.jsonl")):
        system, user = (message["content"] for message in case.problem.messages)
        text = f"<|turn|>s{system}<|end|>\n<|turn|>u{user}<|end|>\n<|turn|>a{case.question.answer}<|end|>"
        tokens = torch.tensor([tokenizer.encode(text)])
        scored = tokens.shape[1] - 1 if whole else len(case.question.answer) + 1
        labels = tokens.clone()
        labels[0, :-scored] = -100
        total, count = total + network(input_ids=tokens, labels=labels).loss.item() * scored, count + scored
    return total / count


@pytest.mark.parametrize(("loss", "micro_batch"), [("answer", 1), ("answer", 4), ("all", 4)])
def test_the_loss_is_that_of_the_answers_tokens(train, tiny, loss, micro_batch):  # noqa: F811
    import transformers

    done = train("out", "--preset", "lora", steps=1, batch_size=6, loss=loss, micro_batch=micro_batch)
    assert done.status == 0, done.err
    network = transformers.AutoModelForCausalLM.from_pretrained(tiny)
    assert losses("out") == [pytest.approx(reference_loss(network, tiny, loss == "all"), rel=1e-5)]


def test_it_learns_and_both_peft_and_evaluate_load_what_was_trained(cli, train, tiny, caplog):  # noqa: F811
    import peft
    import torch
    import transformers

    from causalarc.models.weights import Weights

    done = train("out", "--eval", "tasks.jsonl", "--json", steps=120, batch_size=6, rank=16, micro_batch=6)
    assert "Warning: 6 of the 6 tasks" in done.err
    assert done.json["held_out_loss"] < losses("out")[0] / 20
    assert Path("out/loss.svg").read_text().count("<path") > 3
    nf4 = transformers.BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_use_double_quant=True)
    named = peft.PeftConfig.from_pretrained("out").base_model_name_or_path
    base = transformers.AutoModelForCausalLM.from_pretrained(named, quantization_config=nf4, device_map="cpu")
    theirs = peft.PeftModel.from_pretrained(base, "out").train()  # in eval mode, some processors repack NF4
    for network in (theirs, Weights("out").whole(torch.float32)):
        assert reference_loss(network, tiny) == pytest.approx(done.json["held_out_loss"], rel=1e-3)

    scores = {}
    for name, model in {"before": tiny, "after": "out"}.items():
        run = cli(
            "evaluate", "tasks.jsonl", *PROMPTS, "--model", f"hf:{model}", "--max-tokens", 14, "-o", name, "--json"
        )
        scores[name] = run.json["correct"], "Warning: 6 of the 6 tasks" in run.err
    assert scores == {"before": (0, False), "after": (6, True)}
    causalarc.save(causalarc.generate(worlds="up-left-rays", n=1), "fresh.jsonl")
    fresh = cli("evaluate", "fresh.jsonl", *PROMPTS, "--model", "hf:out", "--max-tokens", 1, "-o", "fresh")
    assert (fresh.status, "Warning" in fresh.err) == (0, False)
    model = causalarc.LocalModel("out", max_tokens=1)
    for solver in (model, causalarc.TTTSolver(model, examples=0, views=1)):
        caplog.clear()
        causalarc.evaluate("tasks.jsonl", solver, settings=["ar"], limit=1)
        assert "Warning: 1 of the 1 tasks" in caplog.text


@pytest.mark.parametrize("options", [{"dropout": 0.2}, {"optimizer": "adamw-8bit", "rank": 64}, {"dtype": "float16"}])
def test_a_stopped_training_resumes_to_the_very_same_weights(train, monkeypatch, options):
    def interrupt():
        raise KeyboardInterrupt

    assert train("whole", **options).status == 0
    with monkeypatch.context() as patch:
        fail_at(patch, 3, interrupt)
        assert train("parts", **options).status == 130
    assert len(losses("parts")) == 3
    assert adapter("parts") != adapter("whole")
    assert "Resuming after step 3" in train("parts", **options).err
    assert (adapter("parts"), losses("parts")) == (adapter("whole"), losses("whole"))


def test_a_checkpoint_of_the_first_release_resumes(train, monkeypatch):
    import safetensors.torch

    stored, options = Path(__file__).with_name("checkpoint-0.1.0.safetensors"), {"rank": 1, "targets": "v_proj"}
    with monkeypatch.context() as patch:
        fail_at(patch, 1, lambda: bytearray(2**60))
        train("out", **options)
    shutil.copy(stored, "out/checkpoint.safetensors")
    assert "Resuming after step 3" in train("out", **options).err
    with safetensors.safe_open(stored, "pt") as file:
        assert read_rows("out/loss.jsonl")[:3] == json.loads(file.metadata()["losses"])
    # Adam counts on from the stored steps.
    tensors = safetensors.torch.load_file("out/checkpoint.safetensors").values()
    assert [tensor.item() for tensor in tensors if not tensor.ndim] == [5, 5]


@pytest.mark.skipif(sys.platform != "linux", reason="it names Linux's loopback interface")
def test_two_processes_go_on_to_the_same_adapter_as_one(train, tiny, monkeypatch):  # noqa: F811
    import safetensors.torch

    def in_two(*arguments):
        with socket.create_server(("127.0.0.1", 0)) as free:
            group = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1]), "WORLD_SIZE": "2"}
        shared = os.environ | group | {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1", "HF_HUB_OFFLINE": "1"}
        command = [sys.executable, "-m", "causalarc", *map(str, arguments)]
        ranks = [shared | {"RANK": rank, "LOCAL_RANK": rank} for rank in "01"]
        processes = [subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) for env in ranks]
        try:
            return [(process.communicate(timeout=600)[0], process.returncode) for process in processes]
        finally:
            for process in processes:
                process.kill()

    # Every other update has one example, so one process has nothing to do in it.
    options = {"batch_size": 5, "micro_batch": 2, "device": "cpu", "weight_decay": 0.1}
    train("one", **options)
    with monkeypatch.context() as patch:
        fail_at(patch, 1, lambda: bytearray(2**60))
        train("two", **options)
    (said, status), second = train("two", "--json", "--eval", "tasks.jsonl", start=in_two, **options)
    assert (json.loads(said)["step"], status, second) == (5, 0, ("", 0))
    assert losses("two") == pytest.approx(losses("one"), rel=1e-4)
    one, two = (safetensors.torch.load(adapter(folder)) for folder in ("one", "two"))
    assert max((one[name] - two[name]).abs().max() for name in one) < 1e-3


def test_it_trains_on_worked_solutions(cli, tiny):  # noqa: F811
    causalarc.save(causalarc.generate("circuit", n=1, options={"level": 1, "equations": "shown"}), "tasks.jsonl")
    command = ["train", "tasks.jsonl", "--setting", "cr", "--model", tiny, "--preset", "lora", "--set", "dtype=float32"]
    done = cli(*command, "--traces", "--eval", "tasks.jsonl", "--json", "-o", "out")
    cli("export", "tasks.jsonl", "--setting", "cr", "--format", "chat", "--traces", "-o", "chat.jsonl")
    [row] = read_rows("chat.jsonl")
    tokens = sum(len(message["content"]) + 4 for message in row["messages"]) - 1
    assert (done.json["traces"], done.json["data"]["tokens"]) == (True, tokens)
    cli(*command, "-o", "out").refused("differs in its examples")


def with_template(weights, lead):
    shutil.copytree(weights, "model")
    Path("model/chat_template.jinja").write_text(lead + TEMPLATE)
    return "--model", "model"


def test_a_training_resumes_on_the_next_day_though_its_template_writes_the_date(train, tiny, monkeypatch):  # noqa: F811
    def on_day(day):
        clock = SimpleNamespace(now=lambda: datetime(2030, 1, day))
        monkeypatch.setattr("transformers.utils.chat_template_utils.datetime", clock)
        return train("out", *model, "--json")

    model = with_template(tiny, "{{ 'x' * strftime_now('%d') | int }}")
    with monkeypatch.context() as patch:
        fail_at(patch, 2, lambda: bytearray(2**60))
        on_day(1)
    first = json.loads(Path("out/training.json").read_text())["data"]["tokens"]
    done = on_day(2)
    assert "Resuming after step 2" in done.err
    assert done.json["data"]["tokens"] == first + 6


def test_a_chat_template_that_refuses_the_prompts_is_named(cli, train, tiny):  # noqa: F811
    model = with_template(tiny, "{{ raise_exception('System role not supported') }}")
    train("out", *model).refused("chat template refuses", "System role not supported")
    done = cli("evaluate", "tasks.jsonl", "--model", "hf:model", "-o", "run")
    assert (done.status, "chat template refuses" in done.err) == (2, True)


def test_an_adapter_that_was_lost_is_written_again_from_the_checkpoint(train):
    train("out")
    first = adapter("out")
    Path("out/adapter_model.safetensors").unlink()
    assert "Resuming after step 5" in train("out").err
    assert adapter("out") == first
    for name in ("adapter_config.json", "checkpoint.safetensors"):
        Path("out", name).unlink()
    train("out").refused("no checkpoint.safetensors to resume from")


def test_out_of_memory_keeps_the_checkpoint_and_the_advice_works(train, monkeypatch):
    import torch

    with monkeypatch.context() as patch:
        fail_at(patch, 2, lambda: torch.empty(2**60, dtype=torch.uint8))
        done = train("out", "--overwrite")
        spent = train("spent", micro_batch=1, gradient_checkpointing="true")
    assert (done.status, "again, without --overwrite" in done.err) == (2, True)
    assert "a smaller model" in spent.err
    assert "out of memory; the checkpoint of step 2 is kept" in done.err.splitlines()[-1]
    assert "Resuming after step 2" in train("out", micro_batch=1, gradient_checkpointing="true").err
    train("whole")
    assert losses("out") == pytest.approx(losses("whole"), rel=1e-3)


def test_a_loss_that_is_no_number_stops_it_and_is_not_saved(train, monkeypatch):
    from causalarc.training.learner import Learner

    summed = Learner.summed_loss
    fail_at(monkeypatch, 2, lambda: monkeypatch.setattr(Learner, "summed_loss", lambda *a: summed(*a) * float("nan")))
    assert "not a number at step 3; the checkpoint of step 2 is kept" in train("out", checkpoint_minutes=0).err
    assert len(losses("out")) == 2


def test_a_folder_is_never_overwritten_unasked(train):
    train("out")
    first = adapter("out")
    assert "finished already" in train("out").err
    assert "Warning: 6 of the 6 tasks" in train("out", "--eval", "tasks.jsonl").err
    train("out", rank=2).refused("differs in its rank (4, not 2)", "--overwrite")
    train("out", "--limit", 5).refused("differs in its examples")
    assert train("out", "--overwrite", targets="q_proj,v_prj").status == 2
    assert "unknown layer 'mlp'" in train("out", "--overwrite", targets="mlp").err
    assert adapter("out") == first
    Path("mine").mkdir()
    Path("mine/notes.txt").touch()
    train("mine", "--overwrite").refused("not a training")
    assert train("out", "--overwrite", rank=2).status == 0
    assert adapter("out") != first


def test_a_damaged_checkpoint_is_named(train, monkeypatch):
    with monkeypatch.context() as patch:
        fail_at(patch, 1, lambda: bytearray(2**60))
        train("out")
    Path("out/checkpoint.safetensors").write_bytes(Path("out/checkpoint.safetensors").read_bytes()[:-9])
    assert "checkpoint.safetensors: the checkpoint is damaged" in train("out").err.splitlines()[-1]


def test_long_examples_are_left_out_whole(train):
    cases = Composer(["ar"], ["l1"], 2, templates=SHORT).cases(causalarc.load("tasks.jsonl"))
    # Four marks around each message of the prompt, and three around the answer.
    lengths = [sum(len(m["content"]) + 4 for m in c.problem.messages) + len(c.question.answer) + 3 for c in cases]
    limit = sorted(lengths)[0]
    kept = [length for length in lengths if length <= limit]
    done = train("out", "--json", max_length=limit, steps=1)
    assert 0 < len(kept) < 6
    assert f"{6 - len(kept)} of 6 examples are longer than {limit} tokens" in done.err
    assert (done.json["data"]["examples"], done.json["data"]["tokens"]) == (len(kept), sum(kept))
    train("none", max_length=limit - 1).refused("all 6 examples", f"the shortest has {limit}")
    assert not Path("none").exists()


def test_the_papers_preset_runs_on_augmented_tasks(train):
    done = train("out", "--preset", "augarc", "--augment", "--limit", 2, "--json", steps=1)
    assert done.json["data"]["examples"] == 2 * 5
    assert json.loads(Path("out/adapter_config.json").read_text())["target_modules"] == ["q_proj", "v_proj"]


def test_the_cache_knows_an_adapter_by_its_content(train):
    train("out")
    before = causalarc.LocalModel("out")
    shutil.copytree("out", "copy")
    assert causalarc.LocalModel("copy").settings() == before.settings()
    train("out", "--overwrite", seed=1)
    assert causalarc.LocalModel("out").settings() != before.settings()
    with pytest.raises(causalarc.InputError, match="the adapter changed"):
        before.chat([{"role": "user", "content": "1"}])


def test_models_that_cannot_be_used_are_refused_in_a_line(cli, train):
    def evaluate(name):
        return cli("evaluate", "tasks.jsonl", "--model", f"hf:{name}", "-o", "run")

    train("new", "--model", "./nowhere").refused("there is no folder ./nowhere")
    train("new", "--model", "nobody/no-such-model").refused("hf:nobody/no-such-model: cannot load it", "no folder")
    assert not Path("new").exists()
    train("out", steps=1)
    train("new", "--model", "out").refused("it is an adapter")
    Path("out/adapter_model.safetensors").write_bytes(b"broken")
    assert "hf:out: cannot load it" in evaluate("out").err.splitlines()[-1]
    Path("out/adapter_model.safetensors").rename("out/adapter_model.bin")
    evaluate("out").refused("never read from a pickle")


def test_gradient_checkpointing_changes_no_loss_in_half_precision_with_dropout(train):
    options = {"dtype": "bfloat16", "dropout": 0.3, "steps": 3}
    assert train("again", gradient_checkpointing="true", **options).status == train("once", **options).status == 0
    assert losses("again") == pytest.approx(losses("once"), rel=1e-3)


@pytest.mark.filterwarnings("ignore:Model has `tie_word_embeddings")
@pytest.mark.parametrize("targets", ["lm_head", "embed_tokens", "embed_tokens,lm_head"])
def test_an_adapter_on_tied_weights_is_evaluated_as_it_was_trained(train, tiny, targets):  # noqa: F811
    import torch
    import transformers

    from causalarc.models.weights import Weights

    shutil.copytree(tiny, "tied")
    config = transformers.AutoConfig.from_pretrained(tiny, tie_word_embeddings=True)
    transformers.LlamaForCausalLM(config).save_pretrained("tied")
    done = train("out", "--model", "tied", "--eval", "tasks.jsonl", "--json", targets=targets)
    loaded = Weights("out").whole(torch.float32)
    assert reference_loss(loaded, tiny) == pytest.approx(done.json["held_out_loss"], rel=1e-3)


def test_a_model_that_is_published_in_4_bits_is_trained_and_evaluated(train, tiny):  # noqa: F811
    import torch

    from causalarc.models.weights import Weights

    shutil.copytree(tiny, "packed")
    Weights(str(tiny), "nf4").network(torch.float32).save_pretrained("packed")
    done = train("out", "--model", "packed", "--preset", "lora", "--eval", "tasks.jsonl", "--json")
    loaded = Weights("out").whole(torch.float32)
    assert reference_loss(loaded, tiny) == pytest.approx(done.json["held_out_loss"], rel=1e-3)
    # Test-time training predicts between its trainings, which may repack a 4-bit layer so that it has no gradient.
    assert all(p.is_floating_point() for p in Weights("packed", "none").whole(torch.float32).parameters())


def test_a_base_is_known_by_its_content(train, tiny, monkeypatch):  # noqa: F811
    import transformers

    model = with_template(tiny, "")
    with monkeypatch.context() as patch:
        fail_at(patch, 2, lambda: bytearray(2**60))
        train("out", *model)
    network = transformers.AutoModelForCausalLM.from_pretrained(tiny)
    Path("model/model.safetensors").unlink()
    network.save_pretrained("shards", max_shard_size="40KB")
    for file in Path("shards").glob("model*"):
        shutil.copy(file, "model")
    Path("model/README.md").touch()
    os.utime("model/tokenizer.json", (1, 1))
    assert causalarc.LocalModel("out").weights.adapter
    assert "Resuming after step 2" in train("out", *model).err

    Path("model/chat_template.jinja").write_text("x" + TEMPLATE)
    with pytest.raises(causalarc.InputError, match=r"the tokenizer in .* changed"):
        causalarc.LocalModel("out")
    Path("model/chat_template.jinja").write_text(TEMPLATE)
    network.model.layers[0].self_attn.v_proj.weight.data *= 1.01
    network.save_pretrained("model", max_shard_size="40KB")
    with pytest.raises(causalarc.InputError, match=r"the weights in .* changed"):
        causalarc.LocalModel("out")
    assert "differs in its model's weights" in train("out", *model).err
    Path("model/model.safetensors").write_bytes(b"version https://git-lfs")
    train("new", *model).refused("model.safetensors: it is damaged")

    record = json.loads(Path("out/training.json").read_text())
    del record["base_digests"]
    Path("out/training.json").write_text(json.dumps(record))
    assert causalarc.LocalModel("out").weights.adapter


def test_a_training_resumes_on_its_own_revision_when_the_hub_has_a_newer(train, tiny, monkeypatch):  # noqa: F811
    def publish(commit):
        shutil.copytree(tiny, f"hub/models--a--b/snapshots/{commit}")
        Path("hub/models--a--b/refs").mkdir(exist_ok=True)
        Path("hub/models--a--b/refs/main").write_text(commit)

    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(Path("hub").resolve()))
    publish("1" * 40)
    with monkeypatch.context() as patch:
        fail_at(patch, 2, lambda: bytearray(2**60))
        train("out", "--model", "a/b")
    publish("2" * 40)
    assert "Resuming after step 2" in train("out", "--model", "a/b").err
    assert json.loads(Path("out/adapter_config.json").read_text())["revision"] == "1" * 40
    assert train("out", "--model", "a/b", "--overwrite", "--json").json["base"]["revision"] == "2" * 40


def test_overlap_is_noticed_under_any_wrapper_and_in_an_ensembles_file(cli, train):
    from causalarc.methods.ensembles.solver import Ensemble
    from causalarc.methods.perception.two_stage import TwoStage
    from causalarc.solvers.augarc import AugArc
    from causalarc.solvers.model import ModelSolver
    from causalarc.training.seen import overlap_warning

    train("out", "--limit", 2, steps=1)
    train("more", "--limit", 3, steps=1)
    members = ['solver = "copy-input"', 'model = "hf:more"\naugarc = true', 'model = "hf:out"']
    Path("all.toml").write_text("".join(f"[[members]]\n{member}\n" for member in members))
    assert "Warning: 3 of the 6 tasks" in cli("evaluate", "tasks.jsonl", "--solver", "all.toml", "--dry-run").err
    inner = AugArc(TwoStage(ModelSolver(causalarc.LocalModel("out")), "exact"))
    cases = Composer().cases(causalarc.load("tasks.jsonl"))
    assert "2 of the 6 tasks" in overlap_warning(Ensemble(["copy-input", Ensemble([inner])]), cases)


def test_weights_that_do_not_fit_on_the_device_are_named(cli, train, tiny, monkeypatch):  # noqa: F811
    import torch

    def full(*_):
        raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr("transformers.PreTrainedModel.to", full)
    evaluated = cli("evaluate", "tasks.jsonl", "--model", f"hf:{tiny}", "-o", "run")
    for done in (train("out", "--preset", "lora"), evaluated):
        assert (done.status, "cannot load it: out of memory" in done.err) == (2, True)
