import sys

from peers import binding, counts, dense, maps, notebook, sampling, series, tables

BENCHMARKS = {
    "notebook": notebook.smoothing,
    "dense": dense.likelihood,
    "default": dense.default_model,
    "likelihood": series.likelihood,
    "million": series.million,
    "reading": tables.reading,
    "batch": tables.batch,
    "emcee": sampling.with_emcee,
    "co2": sampling.co2,
    "vecchia": maps.likelihood,
    "satellite": maps.satellite,
    "map": maps.million,
    "vecchia-error": maps.against_dense,
    "counts": counts.series,
    "image": counts.image,
    "megapixel": counts.megapixel,
    "python": binding.overhead,
}

names = sys.argv[1:] or list(BENCHMARKS)
if not set(names) <= set(BENCHMARKS):
    sys.exit(f"the benchmarks are: {' '.join(BENCHMARKS)}")
print("| work | gpsmooth | peer | its time | ratio |\n|---|--:|---|--:|--:|")
for name in names:
    BENCHMARKS[name]()
