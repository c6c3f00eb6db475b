from itertools import count

import numpy as np
import pytest
import torch
from torch import nn
from torch.optim.optimizer import register_optimizer_step_pre_hook

from codeword import Device, ignore_progress
from codeword.training.trainer import EpochData, RunContext, Stage, Trainer

STAGE_NAMES = ("First", "Second")
EPOCH_COUNTS = (3, 2)


class DropoutNetwork(nn.Module):
    def __init__(self):
        super().__init__()
        self.encoder = nn.Sequential(nn.Linear(4, 8), nn.Dropout(0.5))
        self.head = nn.Linear(8, 1)

    def forward(self, inputs):
        return self.head(self.encoder(inputs))


def create_trainer(directory, progress=ignore_progress, **options):
    directory.mkdir(exist_ok=True)
    torch.manual_seed(0)
    network = DropoutNetwork()
    return network, Trainer(network, RunContext(Device.CPU, progress, directory), **options)


def sample_data(network, example_count, rng):
    inputs = torch.from_numpy(rng.normal(size=(example_count, 4))).float()

    def compute_loss(indices):
        return (network(inputs[indices]).float() - rng.normal()).square().mean()

    return EpochData(rng.integers(1, 9, example_count, np.int32), compute_loss)


def train_two_stages(directory, callback=ignore_progress, stage_names=STAGE_NAMES, seed=0):
    """Return the weights. `callback` runs before each epoch, after each step and each epoch."""
    network, trainer = create_trainer(directory, callback, seed=seed, head_lr_multiplier=3)
    for name, epoch_count in zip(stage_names, EPOCH_COUNTS, strict=True):
        trainer.fit(
            Stage(name=name, learning_rate=0.05, batch_size=4, epoch_count=epoch_count),
            lambda rng: sample_data(network, rng.integers(5, 13), rng),
            lambda epoch_number: callback("Epoch ended", epoch_number, None),
        )
    assert not network.training
    return {name: value.numpy().tobytes() for name, value in network.state_dict().items()}


def create_interrupter(call_index):
    call_indices = count()

    def interrupt(*_):
        if next(call_indices) == call_index:
            raise KeyboardInterrupt

    return interrupt


@pytest.fixture
def learning_rates():
    """The learning rate of each parameter, at each optimizer step."""
    steps = []

    def record_step(optimizer, *_):
        groups = optimizer.param_groups
        steps.append({parameter: group["lr"] for group in groups for parameter in group["params"]})

    with register_optimizer_step_pre_hook(record_step):
        yield steps


def test_fit_resumes_to_identical_weights_after_interruption_at_any_point(tmp_path):
    calls = []
    expected = train_two_stages(tmp_path / "unbroken", lambda *call: calls.append(call))
    epoch_starts = [index for index, (_, step, _) in enumerate(calls) if step == 0]
    assert len(epoch_starts) == sum(EPOCH_COUNTS)
    assert len({calls[index][2] for index in epoch_starts}) > 1, "the batch count must vary"

    for call_index in range(len(calls)):
        directory, resumed_calls = tmp_path / str(call_index), []
        with pytest.raises(KeyboardInterrupt):
            train_two_stages(directory, create_interrupter(call_index))

        actual = train_two_stages(directory, lambda *call, log=resumed_calls: log.append(call))

        assert actual == expected, calls[call_index]
        epoch_start = max(index for index in epoch_starts if index <= call_index)
        assert resumed_calls == calls[epoch_start:]


def test_fit_restores_completed_stages_without_training(tmp_path):
    expected = train_two_stages(tmp_path)
    assert train_two_stages(tmp_path, lambda *call: pytest.fail(f"trained {call}")) == expected


@pytest.mark.parametrize("stage_names", [("Other", "Names"), ("Same", "Same")])
def test_fit_weights_do_not_depend_on_stage_names(tmp_path, stage_names):
    expected = train_two_stages(tmp_path / "default")
    assert train_two_stages(tmp_path / "renamed", stage_names=stage_names) == expected


@pytest.mark.parametrize("seed", [1, -1])
def test_fit_weights_depend_on_seed(tmp_path, seed):
    assert train_two_stages(tmp_path / "other", seed=seed) != train_two_stages(tmp_path / "default")


def test_fit_seeds_every_epoch_of_every_stage_differently(tmp_path):
    network, trainer = create_trainer(tmp_path)
    samples = []

    def sample_epoch(rng):
        samples.extend([rng.random(), torch.rand(1).item()])
        return sample_data(network, 4, rng)

    for name in STAGE_NAMES:
        trainer.fit(Stage(name=name, learning_rate=0.1, batch_size=4, epoch_count=2), sample_epoch)

    assert len(set(samples)) == 8


@pytest.mark.parametrize(
    ("warmup_steps", "epoch_count", "batch_count", "expected_factors"),
    [
        # Each epoch has one unused step at its start: here steps 0 and 5 of 10.
        (2, 2, 4, [1 / 2, 1, 7 / 8, 6 / 8, 4 / 8, 3 / 8, 2 / 8, 1 / 8]),
        # The default warmup is 6% of 50 steps.
        (None, 1, 49, [1 / 3, 2 / 3, *(step / 47 for step in range(47, 0, -1))]),
    ],
)
def test_fit_follows_schedule_and_multipliers_in_each_stage(
    tmp_path, learning_rates, warmup_steps, epoch_count, batch_count, expected_factors
):
    network, trainer = create_trainer(
        tmp_path, head_lr_multiplier=10, lr_multipliers={"head.bias": 300}
    )
    data = sample_data(network, batch_count, np.random.default_rng(0))
    options = {"batch_size": 1, "epoch_count": epoch_count, "warmup_steps": warmup_steps}
    peak_rates = (1e-4, 2e-5)

    for name, peak_rate in zip(STAGE_NAMES, peak_rates, strict=True):
        trainer.fit(Stage(name=name, learning_rate=peak_rate, **options), data)

    multipliers = {"encoder.0.weight": 1, "encoder.0.bias": 1, "head.weight": 10, "head.bias": 300}
    for name, parameter in network.named_parameters():
        expected = np.outer(peak_rates, expected_factors).ravel() * multipliers[name]
        assert [step[parameter] for step in learning_rates] == pytest.approx(expected), name


@pytest.mark.parametrize("group_by_length", [True, False])
def test_fit_uses_each_example_once_and_groups_by_length_on_request(tmp_path, group_by_length):
    network, trainer = create_trainer(tmp_path)
    lengths, batches = np.arange(40, dtype=np.int32) % 10, []

    def compute_loss(indices):
        batches.append(indices)
        return network(torch.ones(1, 4)).sum()

    stage = Stage(name="First", learning_rate=0.1, batch_size=4, group_by_length=group_by_length)
    trainer.fit(stage, EpochData(lengths, compute_loss))

    assert sorted(np.concatenate(batches)) == list(range(40))
    assert all(len(set(lengths[batch])) == 1 for batch in batches) == group_by_length
