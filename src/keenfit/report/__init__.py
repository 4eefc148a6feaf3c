"""A job's result as data, and that data as text, JSON, CSV or a page.

For `fit` and `evaluate`, `results` has the data, `records` makes JSON of it, and `terminal` and
`page` show it in the same `wording`. The page adds `figures` and `details`, from the `templates`.
`text` keeps users' text harmless in a terminal and a spreadsheet. The other commands have:

    predict            predictions, prediction_writer
    cluster, compress  clusters with their traits, and compression; both are `unsupervised`
    rules              rules_result, rules
    inspect, update    inspection, update
"""
