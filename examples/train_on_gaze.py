"""Train a small network to predict where readers look: `python train_on_gaze.py STUDY`."""

import sys

import torch
from torch import nn
from torch.utils.data import DataLoader

from collector.analysis.dataset import GazeDataset


def main(study: str) -> None:
    torch.manual_seed(0)
    loader = DataLoader(GazeDataset(study, size_px=64), batch_size=8, shuffle=True, num_workers=2)
    model = nn.Sequential(
        nn.Conv2d(1, 16, 5, padding=2),
        nn.ReLU(),
        nn.Conv2d(16, 16, 5, padding=8, dilation=4),
        nn.ReLU(),
        nn.Conv2d(16, 1, 5, padding=8, dilation=4),
    )
    optimiser = torch.optim.Adam(model.parameters(), lr=3e-3)
    for epoch in range(1, 11):
        losses = []
        for batch in loader:
            predicted = model(batch["image"]).flatten(1).log_softmax(1)
            loss = nn.functional.kl_div(
                predicted, batch["heatmap"].flatten(1), reduction="batchmean"
            )
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            losses.append(loss.item())
        print(f"epoch {epoch}: KL divergence {sum(losses) / len(losses):.3f}")


if __name__ == "__main__":
    main(sys.argv[1])
