"""A training's state in one safetensors file, so that it is saved whole or not at all, and holds no pickle."""

import json
from pathlib import Path
from typing import Any

import peft
import safetensors.torch
import torch

from causalarc.errors import InputError
from causalarc.files import atomic_write
from causalarc.models.adapters import CONFIG, WEIGHTS, Base
from causalarc.training.learner import NAME, Learner

FORMAT = "causalarc-checkpoint/1"


def save_checkpoint(path: Path, learner: Learner, losses: list[dict[str, Any]]) -> None:
    tensors: dict[str, torch.Tensor] = {}
    moments = {str(index): state for index, state in learner.optimizer.state_dict()["state"].items()}
    state = {"weights": learner.trained, "moments": moments, "scaler": learner.scaler.state_dict()}
    notes = {"format": FORMAT, "state": json.dumps(_packed(state, tensors)), "losses": json.dumps(losses)}
    with atomic_write(path, overwrite=True) as file:
        file.write(safetensors.torch.save(tensors, notes))


def load_checkpoint(path: Path, learner: Learner) -> list[dict[str, Any]]:
    """Puts the learner back as it was, and gives the log of the steps so far."""
    try:
        with safetensors.safe_open(path, "pt") as file:
            notes = file.metadata() or {}
            if notes.get("format") != FORMAT:
                raise ValueError(f"its format is not {FORMAT}")
            state = _unpacked(json.loads(notes["state"]), file)
        for name, parameter in learner.trained.items():
            parameter.data.copy_(state["weights"][name])
        moments = {int(index): values for index, values in state["moments"].items()}
        learner.optimizer.load_state_dict(learner.optimizer.state_dict() | {"state": moments})
        if state["scaler"]:
            learner.scaler.load_state_dict(state["scaler"])
        return list(json.loads(notes["losses"]))
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path}: the checkpoint is damaged ({error}); pass --overwrite to start again") from None


def save_adapter(folder: Path, learner: Learner, base: Base) -> None:
    """The two files of `save_pretrained`, each replaced at a stroke."""
    weights = peft.get_peft_model_state_dict(learner.network, adapter_name=NAME, save_embedding_layers=False)
    config = learner.network.peft_config[NAME].to_dict()
    revision = None if Path(base.source).is_dir() else base.revision
    config |= {"base_model_name_or_path": base.source, "revision": revision, "inference_mode": True}
    with atomic_write(folder / WEIGHTS, overwrite=True) as file:
        file.write(
            safetensors.torch.save({name: w.cpu().contiguous() for name, w in weights.items()}, {"format": "pt"})
        )
    with atomic_write(folder / CONFIG, overwrite=True) as file:
        file.write(json.dumps(config, indent=2, sort_keys=True, default=sorted).encode() + b"\n")


def _packed(value: Any, tensors: dict[str, torch.Tensor]) -> Any:
    """As JSON data, with each tensor moved to `tensors` and named in a list of one."""
    if isinstance(value, torch.Tensor):
        tensors[name := str(len(tensors))] = value.detach().to("cpu", copy=True).contiguous()
        return [name]
    return {key: _packed(item, tensors) for key, item in value.items()} if isinstance(value, dict) else value


def _unpacked(value: Any, file: Any) -> Any:
    if isinstance(value, list):
        return file.get_tensor(value[0]).clone()
    return {key: _unpacked(item, file) for key, item in value.items()} if isinstance(value, dict) else value
