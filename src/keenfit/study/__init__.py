"""Each command's whole job, from the user's data to a result that `report` can show.

The jobs are `fit`, which gives a `study`, `predict` (and `pictures`), `evaluate`, `update`,
`cluster` (with its `profiles`), `compress`, `inspect` and `rules`. They share:

    catalogue        the models that are known by name
    saved, outputs   opening a model, and writing a job's files
    scoring, margin  a fitted model's scores, and how far it misses
    scheduling       where a job runs

    reading/    the user's data as rows for a model
    fitting/    the steps of `fit`
    selection/  ranking the candidates, and choosing one
    findings/   what is wrong with the data or the winner
    streaming/  rows that do not fit in memory
"""
