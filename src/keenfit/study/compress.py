"""The whole job of `keenfit compress`: read, scale, train an autoencoder, find unusual rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
lazy from sklearn.utils.extmath import randomized_svd

from keenfit.compute.threads import serial_blas
from keenfit.errors import InputError
from keenfit.models.neural.autoencoder import Autoencoder
from keenfit.models.neural.profiles import Profile
from keenfit.models.table_model import TableModel
from keenfit.prepare.schema import counted
from keenfit.report.compression import Compression, Misfit
from keenfit.report.results import Finding
from keenfit.study.fitting.candidates import deal_settings
from keenfit.study.reading.reading_notes import about_reading
from keenfit.study.reading.unlabelled_data import read_unlabelled_data, unlabelled_model

_WORST = 10  # rows
_PCA_VALUES = 2**22  # the sample from which the principal components are found


def compress(
    data: Any,
    settings: Mapping[str, Any],
    ignore: Sequence[str],
    seed: int,
    read_options: dict[str, Any],
    kinds: Mapping[str, str],
) -> Compression:
    """Fit an autoencoder with these settings to the rows of `data`, and encode them."""
    net = Autoencoder(random_state=seed)
    net.set_params(**deal_settings(settings, {"autoencoder": net})["autoencoder"])
    training = read_unlabelled_data(data, ignore, read_options, kinds)
    samples = training.samples
    if isinstance(net.n_components, int) and net.n_components > training.width:
        raise InputError(
            f"--codes is {net.n_components}, but {samples.source} has only "
            f"{counted(training.width, 'input')}. Ask for fewer codes."
        )
    model = unlabelled_model(net, training, read_options)
    rows = model.fit(samples.X, None).encode(samples.X)
    net = model.estimator_
    errors, codes = net.reconstruction_error(rows), net.transform(rows)
    spread = Profile.of(rows, np.ones(len(rows)), np.arange(len(rows)), None).standard.spread
    if not spread.any():
        raise InputError(f"The rows of {samples.source} are all alike: there is nothing to encode.")
    gain = (
        np.divide(1, spread, np.zeros_like(spread), where=spread > 0)
        if net.standardize is True
        else 1
    )
    kept = 1 - errors.mean() / np.mean((spread * gain) ** 2)
    kept_by_pca = _kept_by_pca(rows, gain, codes.shape[1], seed)
    findings = list(about_reading(training))
    if kept < kept_by_pca - 0.01:
        message = "PCA keeps more than the net does. Train for longer, with --set max_iter=N."
        findings.append(Finding("worse-than-pca", message))
    worst = np.argsort(-errors, kind="stable")[:_WORST]
    misfits = [_misfit(model, rows, row, errors[row]) for row in worst]
    return Compression(
        samples=samples,
        rows=len(samples),
        model=model,
        codes=codes,
        errors=errors,
        kept=kept,
        kept_by_pca=kept_by_pca,
        misfits=misfits,
        findings=findings,
        seed=seed,
    )


def _kept_by_pca(rows: np.ndarray, gain: Any, components: int, seed: int) -> float:
    """The share of a sample's variance that its leading principal components hold."""
    picks = np.random.default_rng(seed).permutation(len(rows))[: 500 + _PCA_VALUES // rows.shape[1]]
    sample = rows[picks].astype(np.float64) * gain
    sample -= sample.mean(axis=0)
    with serial_blas():
        lengths = randomized_svd(sample, components, random_state=0)[1]
    return float(np.square(lengths).sum() / (np.square(sample).sum() or 1.0))


def _misfit(model: TableModel, rows: np.ndarray, row: int, error: float) -> Misfit:
    """The row's feature that is furthest from what is rebuilt, in the user's units."""
    if model.encoder_ is None:
        return Misfit(int(row) + 1, float(error))
    net, given = model.estimator_, rows[row]
    rebuilt = net.inverse_transform(net.transform(given[None]))[0]
    j, scaler = int(np.abs(rebuilt - given).argmax()), model.encoder_.scaler_
    pair = np.array([given[j], rebuilt[j]])
    if j < len(scaler.mean_):
        pair = pair * scaler.scale_[j] + scaler.mean_[j]
    return Misfit(int(row) + 1, float(error), model.feature_names()[j], *map(float, pair))
