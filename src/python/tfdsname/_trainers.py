"""Keeps a loader exact under trainers that count its batches, or that don't save its state.

They give a loader no reference to themselves, so it looks for them among its callers. This module
imports none of them.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from types import FrameType
from typing import Any

from ._errors import bad_argument
from ._loops import Loops


def _callers(module: str) -> Iterator[FrameType]:
    """The frames of the modules whose names end in `module`, innermost first."""
    frame: FrameType | None = sys._getframe()
    while frame:
        if str(frame.f_globals.get("__name__")).endswith(module):
            yield frame
        frame = frame.f_back


def _trains_on(fit: Any, loader: object) -> bool:
    """False while Lightning only tests whether the loader is iterable."""
    return any(one is loader for one in getattr(fit._combined_loader, "flattened", ()))


def follow_lightning(loader: object, loops: Loops) -> None:
    """Completes a resume, as Lightning starts its first loop over the training data."""
    callers = _callers(".loops.fit_loop")
    fit = next((f.f_locals["self"] for f in callers if f.f_code.co_name == "setup_data"), None)
    if fit is None or not _trains_on(fit, loader):
        return
    if not fit.restarting:
        # Lightning saves the state at the end of an epoch too, but leaves it unloaded.
        states, fit._combined_loader_states_to_load = fit._combined_loader_states_to_load, []
        fit._combined_loader._load_state_dicts(states)
    if not loops.is_loaded:
        return
    loops.pick(fit.epoch_progress.current.processed)
    # Lightning ends the epoch when its count reaches len(), but it counted the old global batches.
    done = fit.epoch_loop.batch_progress.current
    if fit.restarting and done.ready and len(fit._combined_loader.flattened) == 1:
        shift = loops.length - loops.steps_left - done.ready
        for name in "ready", "started", "processed", "completed":
            setattr(done, name, max(getattr(done, name) + shift, 0))


def join_accelerator(loader: object, caller: FrameType) -> None:
    """If the caller is Accelerator.prepare(), adds the loader to its checkpoints."""
    where = caller.f_globals.get("__name__"), caller.f_code.co_name
    if where == ("accelerate.accelerator", "_prepare_one"):
        accelerator: Any = caller.f_locals["self"]
        if not any(one is loader for one in accelerator._custom_objects):
            accelerator.register_for_checkpointing(loader)


def refuse_wrapping() -> None:
    if any(_callers("accelerate.data_loader")):
        raise bad_argument(
            "this loader is inside a DataLoader of Accelerate's, which would divide a rank's "
            "batches again and read ahead of the state",
            "give the loader itself to accelerator.prepare(), or to tfdsname.huggingface.Trainer",
        )


def refuse_validating_on(loader: object) -> None:
    """A checkpoint would store the position of the validation in place of that of the training."""
    is_shared = False
    for frame in _callers(".loops.evaluation_loop"):
        trainer = getattr(frame.f_locals.get("self"), "trainer", None)
        if trainer and trainer.state.fn == "fit":
            is_shared |= _trains_on(trainer.fit_loop, loader)
    for frame in _callers("transformers.trainer"):
        if frame.f_code.co_name == "evaluation_loop":
            trainer = frame.f_locals["self"]
            is_shared |= trainer.is_in_train and trainer.train_dataset is loader
    if is_shared:
        raise bad_argument(
            "one loader can't serve both training and validation, as it has one position",
            "make a second one",
        )


def refuse_resume_by_count() -> None:
    for frame in _callers("transformers.trainer"):
        is_ours = hasattr(frame.f_locals.get("self"), "_resume_loader")
        if frame.f_locals.get("resume_from_checkpoint") and not is_ours:
            raise bad_argument(
                "transformers.Trainer resumes without the loader's state",
                "use tfdsname.huggingface.Trainer, with the loader as train_dataset",
            )
