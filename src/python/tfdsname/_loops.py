"""Where a loader's loops start and stop, and which one it is in."""

from __future__ import annotations

from ._errors import bad_argument

POSITIONS = 1 << 63


class Loops:
    """A loop has `steps` steps, or else `examples` positions."""

    def __init__(self, steps: int | None, examples: int, batch_size: int, drop_last: bool) -> None:
        self.steps, self._examples, self._drop_last = steps, examples, drop_last
        self.batch_size, self.ranks = batch_size, 1
        self.epoch = self.start = self.position = 0
        self.is_loaded = False
        """No batch has been handed out since a state was loaded."""
        self.is_picked = False

    @property
    def global_batch(self) -> int:
        return self.batch_size * self.ranks

    @property
    def length(self) -> int:
        return self.steps or self._steps_for(self._examples)

    @property
    def examples(self) -> int:
        """Those that all ranks get in a whole loop."""
        most = self.length * self.global_batch
        return most if self.steps else min(most, self._examples)

    @property
    def steps_left(self) -> int:
        if self.steps:
            return max((self.epoch + 1) * self.steps - self.position // self.global_batch, 0)
        return self._steps_for(self._end - self.position)

    @property
    def stop(self) -> int:
        stop = self.position + self.steps_left * self.global_batch
        return stop if self.steps else min(stop, self._end)

    @property
    def next_epoch(self) -> int:
        """The loop that begin() would be in."""
        is_over = not (self.steps or self.steps_left or self.is_picked)
        return self.epoch + is_over

    def begin(self) -> None:
        if not self.steps and (self.next_epoch != self.epoch or not self.is_loaded):
            self._enter(self.next_epoch, self.next_epoch * self._examples)

    def pick(self, epoch: int) -> None:
        if self.steps:
            # Only the position says what has been read, as the global batch may have changed.
            if self.is_loaded or (epoch == self.epoch + 1 and self.position != self.start):
                self.epoch, self.start = epoch, self.position
            elif epoch == self.epoch:
                self.position = self.start
            elif epoch > self.epoch:
                self._enter(epoch, max(epoch * self.steps * self.global_batch, self.position))
            else:
                self._enter(epoch, epoch * self.steps * self.global_batch)
        elif self.is_loaded and 0 <= self.position - epoch * self._examples <= self._examples:
            self.epoch = epoch
        else:
            self._enter(epoch, epoch * self._examples)
        self.is_picked = True

    def load(self, position: int) -> None:
        self._enter(0 if self.steps else position // self._examples, position)
        self.is_loaded, self.is_picked = True, False

    def even_stop(self) -> int:
        """Where the steps end that can be read in one go, with an example for each rank in each.

        A last step with fewer examples than ranks is widened to one example for each rank.
        """
        stop, left = self.stop, self.stop - self.position
        if stop >= POSITIONS:
            raise bad_argument(f"the run would end at {stop}, which is not below 2**63")
        last = left % self.global_batch
        if not 0 < last < self.ranks:
            return stop
        if self.batch_size == 1 or left == last:
            raise bad_argument(
                f"the last step has examples for only {last} of {self.ranks} ranks, and can't "
                "borrow any from the step before, so a collective in it would hang",
                "drop_last=True omits that step",
            )
        return stop - self.ranks

    def after_step(self) -> int:
        """The position once the next batch is handed out."""
        if not self.steps and self.steps_left == 1:
            return self._end
        return min(self.position + self.global_batch, self.even_stop())

    def return_to(self, epoch: int, position: int) -> None:
        """Lets a loop over epochs go on after another one was started, such as to see a batch."""
        if not (self.steps or self.is_loaded or self.is_picked):
            self._enter(epoch, position)

    def settle(self) -> None:
        """A loaded state and a picked loop have had their effect."""
        self.is_loaded = self.is_picked = False

    @property
    def _end(self) -> int:
        return (self.epoch + 1) * self._examples

    def _steps_for(self, examples: int) -> int:
        full, rest = divmod(examples, self.global_batch)
        return full + bool(rest and not self._drop_last)

    def _enter(self, epoch: int, position: int) -> None:
        self.epoch, self.start, self.position, self.is_loaded = epoch, position, position, False
