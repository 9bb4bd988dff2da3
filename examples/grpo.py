"""A few steps of GRPO on fresh tasks, small enough for a CPU. It needs: pip install 'causalarc[train]' trl"""

import argparse
from pathlib import Path

from peft import LoraConfig
from transformers import AutoModelForCausalLM, AutoTokenizer, set_seed
from trl import GRPOConfig, GRPOTrainer

from causalarc.training.rewards import Reward
from causalarc.training.streams import Stream

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
parser.add_argument("--steps", type=int, default=10)
parser.add_argument("--generations", type=int, default=16, help="replies to each prompt")
parser.add_argument("-o", "--out", type=Path, default=Path("grpo"))
arguments = parser.parse_args()
if arguments.out.exists():
    parser.error(f"{arguments.out} already exists")

# The smallest grids and the shortest prompts, since a tiny model must be right now and then to learn anything.
stream = Stream(
    worlds="count-corners",
    difficulty=0,
    options={"size": 3, "demos": 3, "counterfactuals": 0, "interventional": 0},
    settings=["ar"],
    templates=Path(__file__).with_name("grpo_prompts"),
    chat=False,
)

set_seed(0)
tokenizer = AutoTokenizer.from_pretrained(arguments.model)
model = AutoModelForCausalLM.from_pretrained(arguments.model, dtype="float32")
# In these prompts, an answer ends with its line.
model.generation_config.eos_token_id = [tokenizer.eos_token_id, *tokenizer.encode("\n", add_special_tokens=False)]
# The backward pass stops at the first layer that learns.
last_layers = list(range(model.config.num_hidden_layers))[-4:]

trainer = GRPOTrainer(
    model,
    reward_funcs=Reward(),
    train_dataset=stream.dataset(),
    processing_class=tokenizer,
    peft_config=LoraConfig(r=8, target_modules=["q_proj", "v_proj", "down_proj"], layers_to_transform=last_layers),
    args=GRPOConfig(
        output_dir=str(arguments.out),
        max_steps=arguments.steps,
        num_generations=arguments.generations,
        per_device_train_batch_size=arguments.generations,
        max_completion_length=12,
        temperature=0.7,
        learning_rate=3e-4,
        shuffle_dataset=False,  # a stream is in random order already
        bf16=False,
        activation_checkpointing=False,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
    ),
)
trainer.train()
trainer.save_model()
trainer.save_state()
print("Mean reward at each step:", *(f"{step['reward']:.2f}" for step in trainer.state.log_history if "reward" in step))
