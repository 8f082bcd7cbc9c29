"""The manual's lines under the real trainers: a run is killed, and resumed on other ranks."""

import os
import signal
from pathlib import Path
from types import SimpleNamespace

import accelerate
import lightning
import pytest
import torch
import transformers
from jobs import EPOCHS, EXAMPLES, Counter, counts, launch, loader, run_manual
from lightning.pytorch.callbacks import ModelCheckpoint
from tfdsname import InputError, Mix
from tfdsname.huggingface import Trainer
from tfdsname.torch import Loader


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data/train-0.jsonl").write_text("".join(f"{n}\n" for n in range(EXAMPLES)))
    return tmp_path


def newest(folder):
    return max(map(str, folder.glob("saved/*")), key=os.path.getmtime, default=None)


class Module(lightning.LightningModule):
    def __init__(self, kill_at):
        super().__init__()
        self.counter, self.validated, self.validations = Counter(kill_at), 0, 0

    def training_step(self, batch):
        return self.counter(**batch)["loss"]

    def validation_step(self, batch):
        self.validated += counts(batch["labels"])

    def on_validation_epoch_end(self):
        if not self.trainer.sanity_checking:
            assert self.validated.tolist() == [1] * EXAMPLES
            self.validations += 1
        self.validated = 0

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), 0.01)


def under_lightning(folder, kill_at, every, how):
    model, ranks = Module(kill_at), int(os.environ.get("WORLD_SIZE", "1"))
    trainer = lightning.Trainer(
        accelerator="cpu",
        devices=ranks,
        strategy="ddp" if ranks > 1 else "auto",
        max_epochs=EPOCHS,
        callbacks=ModelCheckpoint(folder / "saved", every_n_train_steps=every),
        logger=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    loaders = {"train": loader(folder, **how), "validation": loader(folder)}
    run_manual("Lightning", trainer=trainer, model=model, checkpoint=newest(folder), **loaders)
    assert model.validations
    require_exact(model.counter, loaders["train"])


def arguments(folder, every=None, **more):
    return transformers.TrainingArguments(
        str(folder / "saved"),
        use_cpu=True,
        num_train_epochs=EPOCHS,
        save_strategy="steps" if every else "epoch",
        save_steps=every or 500,
        disable_tqdm=True,
        report_to="none",
        **more,
    )


def under_transformers(folder, kill_at, every, how, accumulation=1):
    args = arguments(folder, every, eval_strategy="epoch", gradient_accumulation_steps=accumulation)
    model, loaders = (
        Counter(kill_at),
        {"train": loader(folder, **how), "validation": loader(folder)},
    )
    names = run_manual("transformers", model=model, args=args, checkpoint=newest(folder), **loaders)
    require_exact(model, loaders["train"])
    result = names["trainer"].predict(loaders["validation"])
    assert sorted(result.predictions) == sorted(result.label_ids) == list(range(EXAMPLES))
    assert result.metrics["test_loss"] == pytest.approx(model.weight.item() * (EXAMPLES - 1) / 2)


def with_accumulation(folder, kill_at, every, how):
    under_transformers(folder, kill_at, every and 1, how, accumulation=4)


def under_accelerate(folder, kill_at, every, how):
    accelerator, counter = accelerate.Accelerator(cpu=True), Counter(kill_at)
    train = loader(folder, **how)

    def step(model, optimizer, batch):
        accelerator.backward(model(**batch)["loss"])
        optimizer.step()
        if counter.steps % (every or len(train)) == 0:
            accelerator.save_state(folder / f"saved/{train.position}")

    names = {"accelerator": accelerator, "model": counter, "train": train, "step": step}
    optimizer = torch.optim.SGD(counter.parameters(), 0.01)
    run_manual("Accelerate", optimizer=optimizer, checkpoint=newest(folder), epochs=EPOCHS, **names)
    require_exact(counter, train)


def require_exact(counter, train):
    assert counter.steps < EPOCHS * len(train), "the run started anew"
    assert counter.seen.tolist() == [EPOCHS] * EXAMPLES
    assert train.position == EPOCHS * EXAMPLES


# An epoch has 6 steps on two ranks, of which the last borrows, and 11 on one.
@pytest.mark.parametrize(
    ("before", "after", "every", "kill_at", "how"),
    [
        pytest.param(2, 2, 4, 9, {"num_workers": 1}, id="same-ranks"),
        pytest.param(2, 1, 5, 11, {}, id="fewer-ranks"),
        pytest.param(1, 2, 9, 19, {}, id="more-ranks"),
        pytest.param(2, 1, 6, 7, {}, id="saved-at-the-last-step"),
        pytest.param(1, 2, None, 13, {}, id="saved-after-the-epoch"),
    ],
)
@pytest.mark.parametrize(
    "run", [under_lightning, under_transformers, with_accumulation, under_accelerate]
)
def test_a_killed_run_sees_each_example_once(folder, run, before, after, every, kill_at, how):
    assert -signal.SIGKILL in launch(before, run, folder, kill_at, every, how)
    assert launch(after, run, folder, None, every, how) == {0}


def in_steps(folder, kill_at):
    model, train = Module(kill_at), loader(folder, steps=5)
    saver = ModelCheckpoint(folder / "saved")
    trainer = lightning.Trainer(max_epochs=EPOCHS, callbacks=saver, logger=False)
    trainer.fit(model, train, loader(folder), ckpt_path=newest(folder))
    numbers = torch.tensor(list(map(int, train.mix.records(stop=EPOCHS * 5 * 4))))
    assert (model.counter.steps, model.counter.seen.tolist()) == (10, counts(numbers).tolist())


def test_lightning_takes_the_steps_in_each_epoch(folder):
    assert launch(1, in_steps, folder, 7) == {-signal.SIGKILL}
    assert launch(1, in_steps, folder, None) == {0}


class Wrapped(torch.utils.data.IterableDataset):
    def __init__(self, batches):
        self.batches = batches

    def __iter__(self):
        return iter(self.batches)


def other_ways(folder):
    class Overriding(transformers.Trainer):
        def get_train_dataloader(self):
            return loader(folder)

    with pytest.raises(TypeError, match="Loader"):
        transformers.Trainer(Counter(None), arguments(folder), train_dataset=loader(folder)).train()
    with pytest.raises(InputError, match="collate_fn"):
        Trainer(Counter(None), arguments(folder), list, loader(folder)).train()

    trainer = Overriding(Counter(None), arguments(folder))
    trainer.train()
    assert trainer.model.seen.tolist() == [EPOCHS] * EXAMPLES
    first = str(folder / "saved/checkpoint-11")
    with pytest.raises(InputError, match="without the loader's state"):
        Overriding(Counter(None), arguments(folder)).train(first)
    with pytest.raises(InputError, match="position is unknown"):
        Trainer(Counter(None), arguments(folder), train_dataset=loader(folder)).train(first)

    both, args = loader(folder), arguments(folder, eval_strategy="epoch")
    with pytest.raises(InputError, match="both training and validation"):
        Trainer(Counter(None), args, train_dataset=both, eval_dataset=both).train()
    with pytest.raises(InputError, match="both training and validation"):
        lightning.Trainer(logger=False, default_root_dir=folder).fit(Module(None), both, both)

    plain = Loader(Mix(str(folder / "data")), 4, transform=int)
    with pytest.raises(InputError, match="inside a DataLoader"):
        list(trainer.accelerator.prepare(torch.utils.data.DataLoader(Wrapped(plain))))


def test_other_ways_are_exact_or_raise(folder):
    assert launch(1, other_ways, folder) == {0}


def test_a_stored_checkpoint_of_the_trainer_loads():
    stored = Path(__file__).parent.parent / "data/stored"
    resumed, trainer = Loader(Mix.load(stored / "mix-1/lanes.json"), 4, steps=16), SimpleNamespace()
    Trainer._resume_loader(trainer, resumed, stored / "loader-0.4.0/tfdsname-loader.json")
    assert (resumed.position, trainer._resumed) == (40, (0, 10))
    assert "checksums0.crc32c=00a5d8fc878edfc2" in resumed.state_dict()["digests"]
