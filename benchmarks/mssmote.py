"""MS-SMOTE beside imbalanced-learn's SMOTE, on made-up classes that overlap."""

import cProfile
import pstats
import tracemalloc
from functools import partial

import numpy as np
from harness import report, timed
from imblearn.over_sampling import SMOTE

from sentlib import MSSMOTE

rows = []
for count, width in [(5_000, 32), (50_000, 32), (50_000, 768)]:
    random = np.random.default_rng(0)
    labels = random.choice(3, count, p=[0.45, 0.4, 0.15])
    points = random.normal(size=(count, 8)) + 2.5 * np.eye(8)[labels]
    points = (points @ random.normal(size=(8, width))).astype(np.float32)
    for sampler in (MSSMOTE(random_state=0), SMOTE(random_state=0)):
        profile = cProfile.Profile()
        tracemalloc.start()
        seconds, (more, _) = timed(partial(profile.runcall, sampler.fit_resample, points, labels))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        calls = pstats.Stats(profile).stats.items()
        searching = sum(times[3] for (_, _, name), times in calls if name == "kneighbors")
        rows.append(
            {
                "Sampler": type(sampler).__name__,
                "Points": f"{count:,} × {width}",
                "Made": f"{len(more) - count:,}",
                "Seconds": f"{seconds:.2f}",
                "In neighbour searches": f"{searching / seconds:.0%}",
                "Peak allocation, MB": f"{peak / 1e6:.0f}",
            }
        )
report("mssmote", rows)
