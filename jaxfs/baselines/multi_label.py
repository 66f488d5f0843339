"""Information criteria for a label matrix. `Terms` defines R, A, C and T."""

import numpy as np

from jaxfs.baselines.greedy import InformationSelector, PerFeature, Terms
from jaxfs.inputs.parameters import check_count

_LEAST_INFORMATION = 1e-12


class D2F(InformationSelector):
    """J = R − Σ_s Σ_l T(f,s,l). Lee and Kim, 2015."""

    target = "labels"

    def criterion(self, terms: Terms) -> PerFeature:
        return terms.relevance - terms.interaction


class PMU(InformationSelector):
    """J = R − Σ_s Σ_l T(f,s,l) − Σ_{l<l′} T(f,l,l′). Lee and Kim, 2013."""

    target = "labels"

    def criterion(self, terms: Terms) -> PerFeature:
        return terms.relevance - terms.interaction - terms.label_interaction()


class FIMF(InformationSelector):
    """One ranking by R − Σ_{l<l′} T(f,l,l′). Lee and Kim, 2015, with b = 2.

    Args:
        n_promising: Their Q. Pairs are drawn from this many labels of highest entropy.
    """

    target = "labels"
    greedy = False

    def __init__(
        self, n_features_to_select: float | None = None, *, n_bins: int = 5, n_promising: int = 10
    ) -> None:
        super().__init__(n_features_to_select, n_bins=n_bins)
        self.n_promising = n_promising

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_count("n_promising", self.n_promising)

    def criterion(self, terms: Terms) -> PerFeature:
        return terms.relevance - terms.label_interaction(self.n_promising)


class SCLS(InformationSelector):
    """J = R·(1 − A/H(f)). Lee and Kim, 2017."""

    target = "labels"

    def criterion(self, terms: Terms) -> PerFeature:
        return terms.relevance * (1 - terms.redundancy / terms.entropy)


class MDMR(InformationSelector):
    """J = R − (A − C)/|S|. After Lin et al., 2015; the formula is not confirmed against them."""

    target = "labels"

    def criterion(self, terms: Terms) -> PerFeature:
        return terms.relevance - terms.mean(terms.redundancy - terms.conditional)


class LRFS(InformationSelector):
    """J = Σ_{l≠l′} I(f;l|l′) − A/|S|. Zhang, Liu and Gao, 2019. Needs two labels or more.

    Where the labels determine one another, as two classes do, the first sum is 0 for every
    feature, and R takes its place.
    """

    target = "labels"

    def criterion(self, terms: Terms) -> PerFeature:
        q = len(terms.label_entropy)
        if q < 2:
            raise ValueError("LRFS needs two labels or more, but Y has one. MRMR takes one label.")
        given_labels = (q - 1) * terms.relevance - 2 * terms.label_interaction()
        is_informative = given_labels.max() > q * _LEAST_INFORMATION
        return (given_labels if is_informative else terms.relevance) - terms.mean(terms.redundancy)


class GMM(InformationSelector):
    """One ranking by the geometric mean of I(f;l). Gonzalez-Lopez, Ventura and Cano, 2020.

    One zero factor would zero the score, so constant labels are left out and I is at least 10⁻¹².
    """

    target = "labels"
    greedy = False

    def criterion(self, terms: Terms) -> PerFeature:
        information = terms.information[:, terms.label_entropy > 0]
        return np.exp(np.log(np.maximum(information, _LEAST_INFORMATION)).mean(axis=1))
