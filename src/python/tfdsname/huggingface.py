"""Hugging Face's Trainer, for datasets that are a tfdsname.torch.Loader."""

from __future__ import annotations

import inspect
import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch

from ._errors import bad_argument
from .torch import Loader

if TYPE_CHECKING:
    _Trainer: Any
    utils: Any
else:
    from accelerate import utils
    from transformers import Trainer as _Trainer

__all__ = ["Trainer"]

_STATE_FILE = "tfdsname-loader.json"
_OVERRIDDEN = ("_get_dataloader", "_init_training_state", "_run_epoch", "_save_checkpoint")


class Trainer(_Trainer):  # type: ignore[misc]
    """Takes a Loader wherever transformers.Trainer takes a dataset.

    The loader decides the batch size and the collating, and its batches must be dicts of the
    model's arguments. A checkpoint holds its state, and resumes on any number of ranks.
    """

    def __init__(self, *args: Any, **options: Any) -> None:
        if lacking := [name for name in _OVERRIDDEN if not hasattr(_Trainer, name)]:
            raise bad_argument(
                f"this version of transformers has no Trainer.{lacking[0]}",
                "install transformers 5.17",
            )
        given = inspect.signature(super().__init__).bind(*args, **options).arguments
        self._has_collator = given.get("data_collator") is not None
        self._resumed: tuple[int, int] | None = None
        self._batch_examples = 0
        super().__init__(*args, **options)

    def _get_dataloader(self, dataset: Any, *args: Any, **options: Any) -> Any:
        if not isinstance(dataset, Loader):
            return super()._get_dataloader(dataset, *args, **options)
        if self._has_collator:
            raise bad_argument(
                "data_collator has no effect on a loader", "give it to the loader as collate_fn"
            )
        return dataset

    def num_examples(self, dataloader: Any) -> int:
        if isinstance(dataloader, Loader):
            return dataloader._loops.examples
        return int(super().num_examples(dataloader))

    def _save_checkpoint(self, model: Any, trial: Any) -> None:
        # It goes first, so that a checkpoint that is otherwise whole never lacks it.
        loader = self.train_dataset
        if isinstance(loader, Loader) and self.args.should_save:
            folder = Path(self._get_output_dir(trial=trial), f"checkpoint-{self.state.global_step}")
            folder.mkdir(parents=True, exist_ok=True)
            saved = {
                "epoch": loader._loops.epoch,
                "global_step": self.state.global_step,
                "loader": loader.state_dict(),
            }
            (folder / _STATE_FILE).write_text(json.dumps(saved))
        super()._save_checkpoint(model, trial)

    def _inner_training_loop(self, *args: Any, **options: Any) -> Any:
        self._resumed = None
        folder = options.get("resume_from_checkpoint")
        if folder and isinstance(self.train_dataset, Loader):
            self._resume_loader(self.train_dataset, Path(folder, _STATE_FILE))
        return super()._inner_training_loop(*args, **options)

    def _resume_loader(self, loader: Loader, path: Path) -> None:
        try:
            saved = json.loads(path.read_bytes())
            epoch, step, state = saved["epoch"], saved["global_step"], saved["loader"]
        except (FileNotFoundError, ValueError, LookupError, TypeError) as cause:
            raise bad_argument(
                f"{path} is absent or damaged, so the loader's position is unknown",
                "resume from a checkpoint that tfdsname.huggingface.Trainer wrote",
            ) from cause
        loader.load_state_dict(state)
        loader.set_epoch(epoch)
        while len(loader) and not loader._loops.steps_left:
            epoch += 1
            loader.set_epoch(epoch)
        self._resumed = epoch, step

    def _updates(self, batches: int) -> int:
        return math.ceil(batches / int(self.args.gradient_accumulation_steps))

    def set_initial_training_values(self, args: Any, dataloader: Any) -> tuple[Any, ...]:
        """The steps so far may have had another global batch, so the rest is counted anew."""
        epochs, each, *others, steps = super().set_initial_training_values(args, dataloader)
        if self._resumed:
            epoch, step = self._resumed
            step += self._updates(dataloader._loops.steps_left)
            if args.max_steps > 0:
                epochs = epoch + 1 + math.ceil(max(steps - step, 0) / each)
            else:
                steps = max(step + math.ceil((args.num_train_epochs - epoch - 1) * each), 1)
        return epochs, each, *others, steps

    def _init_training_state(self, *args: Any, **options: Any) -> Any:
        start = super()._init_training_state(*args, **options)
        return (self._resumed[0], 0) if self._resumed else start

    def _run_epoch(self, **options: Any) -> Any:
        loader = options["train_dataloader"]
        if isinstance(loader, Loader):
            loader.set_epoch(options["epoch"])
            left = loader._loops.steps_left
            options.update(steps_in_epoch=left, num_update_steps_per_epoch=self._updates(left))
        return super()._run_epoch(**options)

    def evaluation_loop(self, dataloader: Any, *args: Any, **options: Any) -> Any:
        if isinstance(dataloader, Loader):
            dataloader.set_epoch(0)
            self.gather_function = self._gather_unequal
        return super().evaluation_loop(dataloader, *args, **options)

    def prediction_step(self, model: Any, inputs: Any, *args: Any, **options: Any) -> Any:
        self._batch_examples = utils.find_batch_size(inputs)
        return super().prediction_step(model, inputs, *args, **options)

    def _gather_unequal(self, data: Any) -> Any:
        """No example is repeated to fill the last step, so the ranks' batches may differ."""

        def own(tensor: torch.Tensor) -> torch.Tensor:
            # The loss comes repeated eval_batch_size times, whatever the batch's size is.
            is_loss = tensor.ndim == 1 and len(tensor) != self._batch_examples
            return (tensor[:1].repeat(self._batch_examples) if is_loss else tensor).cpu()

        return utils.concatenate(utils.gather_object([utils.recursively_apply(own, data)]))
