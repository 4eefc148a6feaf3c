"""What a user should know about a study, beyond its scores.

A fault is reported only if it is both larger than chance and large enough to matter.

    leaks            a ranking without the columns in which `relations` and `sums` find the target
    learning         what the scores say of the fit
    columns, rows    what the data's own values show
    time_order       how the winner does on later rows
    notes            what was guessed, skipped or could not be done
    evidence         the test and the phrases that they share
"""
