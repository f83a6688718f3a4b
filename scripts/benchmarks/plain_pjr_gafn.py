"""The peer: railfuse's PJR-GAFN as one would write it from the paper's equations.

float32, a DataLoader, Adam, and a seed on each core. Arguments: planes.npz, the most epochs, and the patience.
With a patience, a fifth of the training groups say when to stop, and the best weights are kept.
"""

import copy
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.utils.data import DataLoader, TensorDataset
from torch_geometric.nn import GATConv

SIZE, NODES = 32, 50


class Cae(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Sequential(
            nn.Conv2d(1, 12, 4, 4), nn.ReLU(), nn.Conv2d(12, SIZE, (8, 1), bias=False), nn.BatchNorm2d(SIZE)
        )
        self.feedback = nn.Conv2d(4 * SIZE, SIZE, 1, bias=False)
        self.last = nn.Sequential(nn.ReLU(), nn.Conv2d(SIZE, SIZE, (1, 5), padding=(0, 2)), nn.Tanh())
        self.decode = nn.Sequential(nn.Conv2d(SIZE, SIZE, 1), nn.ReLU(), nn.ConvTranspose2d(SIZE, 1, (32, 4), (32, 4)))

    def forward(self, x: Tensor, previous: Tensor) -> Tensor:
        return self.last(self.first(x) + self.feedback(previous))


def mlp(hidden: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(2 * SIZE, hidden), nn.ReLU(), nn.Dropout(0.2), nn.Linear(hidden, outputs))


def pool(h: Tensor) -> Tensor:
    return torch.cat([h.flatten(2).mean(2), h.flatten(2).amax(2)], 1)


class Plain(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.shared, self.private = Cae(), nn.ModuleList([Cae(), Cae()])
        self.se = nn.ModuleList(
            nn.Sequential(
                nn.AdaptiveAvgPool2d(1), nn.Conv2d(SIZE, 16, 1), nn.SiLU(), nn.Conv2d(16, SIZE, 1), nn.Sigmoid()
            )
            for _ in range(2)
        )
        self.gat = nn.ModuleList([GATConv(2 * SIZE, SIZE), GATConv(SIZE, SIZE)])
        self.source, self.domain, self.decision = mlp(SIZE, 4), mlp(SIZE, 2), mlp(2 * SIZE, 4)

    def forward(self, xs: list[Tensor], labels: Tensor) -> tuple[Tensor, Tensor]:
        count = len(labels)
        previous = torch.zeros(count, 4 * SIZE, 1, NODES)
        for _ in range(2):
            shared = self.shared(torch.cat(xs), previous.repeat(2, 1, 1, 1)).chunk(2)
            private = [cae(x, previous) for cae, x in zip(self.private, xs, strict=True)]
            weighted = [h[m] * self.se[m](h[m]) for m in range(2) for h in (shared, private)]
            previous = torch.cat(weighted, 1)
        nodes = torch.cat([weighted[0] + weighted[1], weighted[2] + weighted[3]], 1).flatten(2).mT.flatten(0, 1)
        starts = torch.arange(count * NODES).view(count, NODES)[:, :-1].flatten()
        edges = torch.stack([torch.cat([starts, starts + 1]), torch.cat([starts + 1, starts])])
        for layer in self.gat:
            nodes = F.elu(layer(nodes, edges))
        logits = self.decision(pool(nodes.view(count, NODES, -1).mT))

        loss = F.cross_entropy(logits, labels) + F.cross_entropy(self.source(pool(weighted[0])), labels)
        for m, x in enumerate(xs):
            loss += (
                F.mse_loss(self.shared.decode(shared[m]), x) + F.mse_loss(self.private[m].decode(private[m]), x)
            ) / 4
            loss += (F.normalize(shared[m].flatten(1)).T @ F.normalize(private[m].flatten(1))).square().sum() / count**2
        p, q = (h.flatten(1) for h in shared)
        loss += F.mse_loss(p.mean(0), q.mean(0))
        for order in range(2, 6):
            loss += F.mse_loss(((p - p.mean(0)) ** order).mean(0), ((q - q.mean(0)) ** order).mean(0))
        both = torch.cat([pool(weighted[0]), pool(weighted[2])])
        reversed_ = 2 * both.detach() - both
        return logits, loss + F.cross_entropy(self.domain(reversed_), torch.arange(2).repeat_interleave(count))


def accuracy(path: str, epochs: int, patience: int, seed: int) -> float:
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    data = np.load(path)
    test, labels, xs = torch.tensor(data["tests"][seed]), torch.tensor(data["labels"]), []
    for name, axes in (("image", (0, 2, 3)), ("vibration", (0, 3))):
        x = torch.tensor(data[name])
        xs.append((x - x[~test].mean(axes, keepdim=True)) / x[~test].std(axes, keepdim=True))
    held_out = np.unique(data["groups"][~test.numpy()])[::5] if patience else []
    validation = torch.tensor(np.isin(data["groups"], held_out))
    train = ~test & ~validation
    model = Plain()
    optimiser = torch.optim.Adam(model.parameters(), 3e-3 if patience else 5e-4)
    loader = DataLoader(TensorDataset(xs[0][train], xs[1][train], labels[train]), 50, shuffle=True)

    @torch.no_grad()
    def logits(rows: Tensor) -> Tensor:
        return model.eval()([x[rows] for x in xs], labels[rows])[0]

    best, best_epoch, weights = np.inf, 0, model.state_dict()
    for epoch in range(epochs):
        model.train()
        for *batch, truth in loader:
            optimiser.zero_grad()
            model(batch, truth)[1].backward()
            optimiser.step()
        if patience and (loss := F.cross_entropy(logits(validation), labels[validation])) < best:
            best, best_epoch, weights = loss, epoch, copy.deepcopy(model.state_dict())
        if patience and epoch - best_epoch >= patience:
            break
    model.load_state_dict(weights)
    return (logits(test).argmax(1) == labels[test]).float().mean().item()


if __name__ == "__main__":
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("fork")) as workers:
        print(np.mean(list(workers.map(partial(accuracy, sys.argv[1], *map(int, sys.argv[2:])), range(10)))))
