"""How many training clips one core augments and prepares in a second.

python -m benchmarks.feed [DATASET]
"""

import sys
import time

import torch

import ragcn
from ragcn.devices import Hardware
from ragcn.nn.reference import ReferenceBody
from ragcn.training.batches import Feed


def main(dataset: str = "utd-mhad") -> None:
    torch.set_num_threads(1)
    clips = ragcn.load_dataset(dataset).train
    reference = ReferenceBody.fit(list(clips[:100]))
    model = ragcn.RAGCN(ragcn.Config(streams=1), clips[0].skeleton, clips.classes, reference=reference)
    feed = Feed(clips, torch.zeros(len(clips)), model.prepare, Hardware(torch.device("cpu"), torch.float32))
    rates = []
    for epoch in range(10):
        started = time.process_time()
        count = sum(len(step.indices) for step in feed.epoch([epoch]))
        rates.append(count / (time.process_time() - started))
    print(f"{dataset}: {rates[0]:,.0f} clips a second in the first epoch, which reads and repairs them,")
    print(f"and {sorted(rates[1:])[4]:,.0f} in later ones (the median of nine).")


if __name__ == "__main__":
    main(*sys.argv[1:])
