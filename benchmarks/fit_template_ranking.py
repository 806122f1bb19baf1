"""Fit the regression that scores template hits: python benchmarks/fit_template_ranking.py LIB

One template of each sequence cluster is searched as a target, mostly against older entries, as a
newly solved RNA would be. The result replaces the coefficients in the package.
"""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
import typer
from jaxtyping import Float

from drfold_lib.features.secondary import predict_pairs
from drfold_lib.features.templates import ranking
from drfold_lib.features.templates.evidence import agreement, copied_sugars, describe
from drfold_lib.features.templates.library import Library
from drfold_lib.features.templates.scoring import Query
from drfold_lib.features.templates.search import candidates, place_domain
from drfold_lib.metrics.tm import tm_score
from drfold_lib.structure.frames import C4
from drfold_lib.structure.nucleotides import decode, split_chains
from drfold_lib.training.clusters import cluster_sequences

LENGTHS = range(12, 451)
#: A target sees the entries that are this much older or, if those are too few, this much newer.
LAG, MIN_OLDER = np.timedelta64(365, "D"), 150
HIDDEN, STEPS, BATCH = 32, 2000, 32
#: Weights of the error within a target's hits, and of the true score of the favourite.
WITHIN, FAVOURITE = 3.0, 0.03

Search = tuple[Float[np.ndarray, "hit feature"], Float[np.ndarray, " hit"]]


def searches(library: Library, rng: np.random.Generator) -> Iterator[Search]:
    """The features of each target's candidates, and the TM-scores that copying them gives."""
    sized = [k for k in range(len(library)) if len(library[k].letters) in LENGTHS]
    clusters = cluster_sequences([decode(library[k].letters) for k in sized])
    dates = library.release_dates
    newest = {cluster: k for k, cluster in sorted(zip(sized, clusters, strict=True))}
    for k in newest.values():
        target = library[k]
        older = np.flatnonzero(dates <= dates[k] - LAG)
        if len(older) < MIN_OLDER:
            older = np.flatnonzero(dates >= dates[k] + LAG)
        # Duplexes and unpaired strands are most of the archive, and few of the targets.
        if (target.chain[-1] > 0 or (target.partners >= 0).mean() < 0.25) and rng.random() < 0.7:
            continue
        if (draw := rng.random()) < 0.1:
            older = np.sort(rng.choice(older, 30, replace=False))
        elif draw < 0.15:
            older = np.union1d(older, k)
        chains = split_chains(decode(target.letters), target.chain)
        query = Query.prepare(chains, predict_pairs(chains))
        alignments = candidates(query, library, older)
        start = rng.integers(len(query) // 2)
        part = slice(start, start + max(10, int(rng.integers(len(query) // 2))))
        for local in candidates(query.select(part), library, older, thrift=8)[:3]:
            alignments.append(place_domain(local, part, len(query)))
        sugars, native = copied_sugars(library, alignments), target.beads[:, C4].astype(float)
        resolved = int(np.isfinite(native[:, 0]).sum())
        features = describe(query, library, alignments, sugars, agreement(sugars))
        yield features, np.array([tm_score(copy, native, resolved) for copy in sugars])


def fit(data: list[Search]) -> dict[str, np.ndarray]:
    rows = np.concatenate([features for features, _ in data])
    mean, spread = rows.mean(0), rows.std(0)

    def padded(arrays: list[np.ndarray]) -> torch.Tensor:
        tensors = [torch.tensor(array, dtype=torch.float32) for array in arrays]
        return torch.nn.utils.rnn.pad_sequence(tensors, batch_first=True)

    inputs = padded([(features - mean) / spread for features, _ in data])
    truth = padded([scores for _, scores in data])
    shares = padded([np.full(len(scores), 1 / len(scores)) for _, scores in data])
    torch.manual_seed(0)
    hidden, output = torch.nn.Linear(len(mean), HIDDEN), torch.nn.Linear(HIDDEN, 1)
    network = torch.nn.Sequential(hidden, torch.nn.Tanh(), output, torch.nn.Sigmoid())
    optimiser = torch.optim.AdamW(network.parameters(), lr=0.02, weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, STEPS)
    for batch in torch.randint(len(data), (STEPS, BATCH)):
        estimate = network(inputs[batch])[..., 0]
        favour = torch.softmax(estimate / 0.02 + shares[batch].log(), dim=1)
        # The top of the list counts as much as all the rest, since only it is shown.
        weight = (shares[batch] + favour.detach()) / 2
        error = estimate - truth[batch]
        within = error - (error * weight).sum(1, keepdim=True)
        loss = weight * (error**2 + WITHIN * within**2) - FAVOURITE * favour * truth[batch]
        optimiser.zero_grad()
        loss.sum(1).mean().backward()
        optimiser.step()
        schedule.step()
    return {
        "low": rows.min(0),
        "high": rows.max(0),
        "mean": mean,
        "spread": spread,
        "hidden": hidden.weight.detach().numpy().T,
        "hidden_bias": hidden.bias.detach().numpy(),
        "output": output.weight.detach().numpy()[0],
        "output_bias": output.bias.detach().numpy()[0],
    }


def save(fitted: dict[str, np.ndarray]) -> None:
    plain = {name: np.round(array.astype(float), 4).tolist() for name, array in fitted.items()}
    ranking.COEFFICIENTS.write_text(json.dumps({"format": ranking.FORMAT} | plain) + "\n")


def main(library: Path) -> None:
    save(fit(list(searches(Library.open(library), np.random.default_rng(0)))))


if __name__ == "__main__":
    typer.run(main)
