"""Losses besides the squared one."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import logit, xlogy
from jax.tree_util import Partial
from jaxtyping import Array, Float, Scalar

from jaxfs.objectives.data import Data
from jaxfs.objectives.forms import RowNorms
from jaxfs.objectives.parts import convex

Weights = Float[Array, "d q"]
Labels = Float[Array, "n q"]

_RAREST = 1e-12  # the prior of a label that never occurs


def l21_loss(data: Data, *, centre_labels: bool = False) -> RowNorms:
    """‖XW − Y‖₂,₁. A row counts by its error, not its squared error, so outliers count for less."""
    return RowNorms(_centred_errors if centre_labels else _errors)


def _errors(W: Weights, data: Data) -> Labels:
    return data.X @ W - data.Y


def _centred_errors(W: Weights, data: Data) -> Labels:
    return _errors(W, data) + data.training_Y.mean(axis=0)


@convex
def logistic_loss(data: Data, *, prior_offset: bool = True) -> Callable[..., Scalar]:
    """Σ log(1 + exp(z)) − y·z over the entries of Z = XW + b, for labels from 0 to 1.

    b is each label's log-odds, the best intercept at W = 0, or 0 without `prior_offset`.
    Centred features alone could not tell that a label is rare.
    """
    _require_labels("logistic_loss", data.Y, 1)
    return Partial(_logistic, offset=_log_odds(data.training_Y) if prior_offset else 0.0)


@jax.jit
def _log_odds(Y: Labels) -> Float[Array, " q"]:
    return jnp.clip(logit(Y.mean(axis=0)), np.log(_RAREST), -np.log(_RAREST))


def _logistic(W: Weights, data: Data, offset: Float[Array, " q"]) -> Scalar:
    Z = data.X @ W + offset
    return (jax.nn.softplus(Z) - data.Y * Z).sum()


@convex
def kl_loss(data: Data, *, prior_offset: bool = True) -> Callable[..., Scalar]:
    """Σ KL(pᵢ ‖ softmax(xᵢW + b)), where pᵢ is row i of Y over its sum.

    b is the logarithm of the mean distribution, or 0 without `prior_offset`. For class labels this
    is the multinomial logistic loss. A row of zeros counts for nothing.
    """
    _require_labels("kl_loss", data.Y, np.inf)
    shares, entropy, _ = _distributions(data.Y)
    offset = _distributions(data.training_Y)[2] if prior_offset else 0.0
    return Partial(_kl, shares=shares, entropy=entropy, offset=offset)


@jax.jit
def _distributions(Y: Labels) -> tuple[Labels, Scalar, Float[Array, " q"]]:
    totals = Y.sum(axis=1, keepdims=True)
    shares = Y / jnp.where(totals > 0, totals, 1)
    return shares, -xlogy(shares, shares).sum(), jnp.log(jnp.maximum(shares.mean(axis=0), _RAREST))


def _kl(
    W: Weights, data: Data, shares: Labels, entropy: Scalar, offset: Float[Array, " q"]
) -> Scalar:
    return -(shares * jax.nn.log_softmax(data.X @ W + offset)).sum() - entropy


def _require_labels(loss: str, Y: Labels, most: float) -> None:
    if isinstance(Y, jax.core.Tracer):
        return
    low, high = np.asarray(Y).min(), np.asarray(Y).max()
    if low < 0 or high > most:
        raise ValueError(
            f"{loss} needs labels from 0 to {most:g}, but these run from {low:g} to {high:g}. "
            "Recode them, or use squared_loss."
        )
