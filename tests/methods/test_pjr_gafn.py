import numpy as np
import pandas as pd
import pytest
import scipy.stats
import torch
from fakes import paired
from scipy.special import log_softmax
from torch_geometric.nn import GATConv

from railfuse.errors import NotApplicable
from railfuse.methods.neural.network import Batch, ReverseGradient
from railfuse.methods.pjr_gafn import PjrGafn, track
from railfuse.methods.pjr_gafn.blocks import SqueezeExcite, path_edges

LABELS = torch.tensor([0, 1, 2, 0, 1, 2])


def network(**settings):
    torch.manual_seed(0)
    return PjrGafn(size=8, **settings).build([[3, 16, 200], [2, 16, 200]], 3).eval()


@pytest.fixture
def batch():
    torch.manual_seed(1)
    return Batch([torch.randn(6, 3, 16, 200), torch.randn(6, 2, 16, 200)], torch.tensor([1, 1, 0, 1, 1, 0]).bool())


def array(tensor):
    return tensor.detach().double().numpy()


def cross_entropy(logits, labels):
    return -log_softmax(array(logits), axis=1)[np.arange(len(labels)), labels].mean()


def test_each_loss_term_equals_a_direct_calculation(batch):
    net = network()
    terms, found = net.losses(batch, LABELS), net.encode(batch.inputs)
    shared, private = ([array(x).reshape(6, -1) for x in pair] for pair in (found.shared, found.private))
    moments = [[x.mean(0), *(scipy.stats.moment(x, order) for order in range(2, 6))] for x in shared]
    unit = [[x / np.linalg.norm(x, axis=1, keepdims=True) for x in pair] for pair in (shared, private)]
    pooled = [torch.cat([x.mean(1), x.max(1).values], dim=1) for x in found.shared_weighted]

    def error(decoder, code, planes):
        rebuilt = array(decoder(code)).reshape(6, 50, -1, 16, 4).transpose(0, 2, 3, 1, 4).reshape(planes.shape)
        return np.mean((rebuilt - array(planes)) ** 2)

    widened = [batch.inputs[0], batch.inputs[1][:, [0, 1, 0]]]
    errors = [error(net.shared.decoder, found.shared[m], widened[m]) for m in (0, 1)]
    errors += [error(net.private[m].decoder, found.private[m], batch.inputs[m]) for m in (0, 1)]
    expected = {
        "task": cross_entropy(net(batch), LABELS),
        "reconstruction": np.mean(errors),
        "similarity": sum(np.mean((one - other) ** 2) for one, other in zip(*moments, strict=True)),
        "difference": sum(np.linalg.norm(s.T @ p) ** 2 for s, p in zip(*unit, strict=True)) / 36,
        "source": cross_entropy(net.source_classifier(pooled[0]), LABELS),
        "modality": cross_entropy(net.discriminator(torch.cat(pooled)), [0] * 6 + [1] * 6),
    }
    assert {name: term.item() for name, term in terms.items()} == pytest.approx(expected, rel=1e-4)
    assert network(loss_weights={"source": 3}).losses(batch, LABELS)["source"].item() == pytest.approx(
        3 * expected["source"]
    )


def test_the_discriminators_gradient_is_reversed_for_the_encoder_alone(batch, monkeypatch):
    def gradients():
        net = network()
        watched = [net.shared.patches.weight, net.discriminator[0].weight]
        return torch.autograd.grad(net.losses(batch, LABELS)["modality"], watched)

    encoder, discriminator = gradients()
    monkeypatch.setattr(ReverseGradient, "apply", lambda values, _: values)
    plain_encoder, plain_discriminator = gradients()
    assert encoder.abs().max() > 0
    torch.testing.assert_close(encoder, -plain_encoder, atol=1e-9, rtol=1e-4)
    torch.testing.assert_close(discriminator, plain_discriminator)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"graph": "track"},
        {"feedback": "own"},
        *({off: False} for off in ("se", "progressive", "gat", "adv", "joint")),
    ],
    ids=str,
)
def test_every_parameter_gets_a_gradient(batch, settings):
    net = network(**settings).train()
    sum(net.losses(batch, LABELS).values()).backward()
    assert [name for name, p in net.named_parameters() if p.grad is None or not p.grad.any()] == []


@pytest.mark.parametrize(
    ("toggle", "parts", "terms"),
    [
        ("se", {"se"}, set()),
        ("progressive", {"feedback"}, set()),
        ("gat", {"gat"}, set()),
        ("adv", {"source_classifier", "discriminator"}, {"source", "modality"}),
        ("joint", set(), {"similarity", "difference"}),
    ],
)
def test_an_ablation_removes_what_it_names_and_nothing_else(batch, toggle, parts, terms):
    whole, ablated = network(), network(**{toggle: False})
    kept = {name for name in whole.state_dict() if not parts & set(name.split("."))}
    assert set(ablated.state_dict()) == kept and (kept < set(whole.state_dict())) == bool(parts)
    assert set(whole.losses(batch, LABELS)) - set(ablated.losses(batch, LABELS)) == terms
    assert sum(isinstance(m, GATConv) for m in ablated.modules()) == (0 if toggle == "gat" else 2)
    assert any(isinstance(m, SqueezeExcite) for m in ablated.modules()) == (toggle != "se")


@pytest.mark.parametrize(
    ("settings", "crosses"), [({}, True), ({"feedback": "own"}, False), ({"progressive": False}, False)]
)
def test_progressive_fusion_carries_one_modality_into_the_others_encoder(batch, settings, crosses):
    net = network(**settings)
    one, other = (net.encode([batch.inputs[0], second]).private[0] for second in (batch.inputs[1], -batch.inputs[1]))
    assert torch.equal(one, other) != crosses


def test_the_graph_is_a_path_of_fifty_nodes_per_sample(batch):
    net, seen = network(), []
    net.gat.first.register_forward_pre_hook(lambda _, arguments: seen.append(arguments[1]))
    net(batch)
    start, end = seen[0][:, seen[0][0] != seen[0][1]]
    assert len(start) == 6 * 49 * 2 and ((start - end).abs() == 1).all() and (start // 50 == end // 50).all()
    assert path_edges(torch.tensor([True, False])).tolist() == [[0, 1, 0, 1], [0, 1, 1, 0]]


def test_track_chains_follow_position_and_stop_at_groups_and_gaps():
    meta = pd.DataFrame(
        {"group": list("aaaaabb"), "position": [20.0, 0, 10, 40, 50, 60, 70], "sample": list("stuvwxy")}
    )
    assert [chain.tolist() for chain in track.chains(meta, track.usual_step(meta))] == [[1, 2, 0], [3, 4], [5, 6]]
    long = pd.DataFrame({"group": "a", "recording": "r", "start_s": np.arange(120.0), "sample": np.arange(120)})
    assert [len(chain) for chain in track.chains(long, 1.0)] == [50, 50, 20]


def test_track_mode_uses_neighbours_but_not_row_order():
    samples, method = paired(groups=4, each=6), PjrGafn(graph="track", epochs=5, height=16, width=32)
    with pytest.raises(NotApplicable, match="position"):
        method.fit(samples)
    samples.meta["position"] = np.arange(len(samples), dtype=float)
    whole, order = method.fit(samples).predict_proba(samples), np.random.default_rng(0).permutation(len(samples))
    np.testing.assert_allclose(method.predict_proba(samples.take(order)), whole[order], atol=1e-6)
    np.testing.assert_allclose(method.predict_proba(samples.take(np.arange(6))), whole[:6], atol=1e-6)
    assert not np.allclose(method.predict_proba(samples.take([0])), whole[:1], atol=1e-9, rtol=0)
