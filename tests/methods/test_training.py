import numpy as np
import pytest
import torch
from fakes import paired

from railfuse.methods.baselines.cnn import Cnn
from railfuse.methods.neural.network import max_pooled

SMALL = {"height": 16, "width": 16, "batch_size": 12}


def steps(method):
    return method.curves_["loss_task"][-1][0]


def test_training_stops_once_validation_levels_off():
    method = Cnn(**SMALL, patience=30).fit(paired())
    checks = method.curves_["validation_brier"]
    assert checks[-1][1] < 0.05 and checks[-1][0] < steps(method) < 300


@pytest.mark.parametrize("rewinds", [True, False])
def test_annealing_starts_from_the_best_weights_or_the_last(monkeypatch, rewinds):
    monkeypatch.setattr(Cnn, "rewinds", rewinds)
    method = Cnn(**SMALL, patience=30).fit(paired())
    [learned] = {int(count) for name, count in method.weights_.items() if name.endswith("num_batches_tracked")}
    waited = steps(method) - learned
    assert waited >= 30 if rewinds else waited == 0


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
def test_max_pooling_by_look_up_has_torchs_values_and_gradient(layout):
    maps = torch.randn(2, 3, 4, 25, generator=torch.Generator().manual_seed(0))
    maps = maps.to(memory_format=layout).requires_grad_()
    pooled = max_pooled(maps, (2, 9)), torch.nn.functional.adaptive_max_pool2d(maps, (2, 9))
    torch.testing.assert_close(*pooled)
    torch.testing.assert_close(*(torch.autograd.grad(one.square().sum(), maps) for one in pooled))


def test_too_few_groups_get_a_fixed_budget_and_no_validation():
    method = Cnn(**SMALL, budget=40).fit(paired(groups=4))
    assert steps(method) == 40 and "validation_brier" not in method.curves_


def test_without_patience_every_epoch_runs():
    assert steps(Cnn(**SMALL, patience=None, epochs=7).fit(paired())) == 7 * 3


def test_a_loss_that_is_no_number_stops_training():
    with pytest.raises(FloatingPointError, match="learning_rate"):
        Cnn(**SMALL, learning_rate=1e30).fit(paired())


@pytest.mark.parametrize("settings", [{"view": "fold"}, {"view": "envelope"}, {"contrast": True}], ids=str)
def test_input_options_change_the_inputs(settings):
    usual, other = (Cnn(**SMALL, epochs=1, **extra).fit(paired()).predict_proba(paired()) for extra in ({}, settings))
    assert not np.allclose(usual, other)
