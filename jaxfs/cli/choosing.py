"""The options that choose selectors and set their parameters."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import jaxfs
from jaxfs.cli.methods import METHODS, SUITED, describe_target, method_class
from jaxfs.cli.reading import require_labels
from jaxfs.cli.terminal import note
from jaxfs.cli.user_code import UserCode, is_reference, title
from jaxfs.cli.values import read_pairs, read_value

if TYPE_CHECKING:
    from jaxfs.data import Dataset
    from jaxfs.selectors.base import Selector

_SOLVERS = {
    "proximal": "ProximalGradient",
    "alternating": "Alternating",
    "reweighted": "Reweighted",
    "multiplicative": "Multiplicative",
}


def _option(metavar: str | None, text: str, *flags: str) -> Any:
    return Option(*flags, metavar=metavar, help=text, rich_help_panel="Method")


@dataclass(frozen=True)
class Choice:
    """Which selectors to use."""

    method: Annotated[
        list[str] | None,
        _option(
            "NAME",
            f"{', '.join(METHODS)}, or a selector in FILE.py:NAME. Default: by the kind of target.",
            "--method",
            "-m",
        ),
    ] = None
    size: Annotated[
        str | None,
        _option("N", "How many features: a count, or a fraction such as 0.1. Default: 20%.", "-k"),
    ] = None
    paper: Annotated[bool, _option(None, "Use the method as published.", "--paper")] = False
    settings: Annotated[
        list[str] | None,
        _option("NAME=VALUE", "Set a parameter. Repeat it for each parameter.", "--set"),
    ] = None
    objective: Annotated[
        list[str] | None, _option("FILE.py:NAME", "Your own objective, in place of a method.")
    ] = None
    solver: Annotated[
        str | None, _option("FILE.py:NAME", "Your own solver or update rule, or a built-in's name.")
    ] = None

    @property
    def parameters(self) -> dict[str, Any]:
        """The parameters that the user has fixed."""
        texts = read_pairs("--set", self.settings, "alpha=0.5")
        if self.size is not None:
            texts["n_features_to_select"] = self.size
        if self.solver and not is_reference(self.solver):
            texts["solver"] = self.solver
        return {name: read_value(text) for name, text in texts.items()}

    @cached_property
    def own_solver(self) -> Any:
        """The solver from the user's file, if they named one. A function is an update rule."""
        if not (self.solver and is_reference(self.solver)):
            return None
        value = self._code.load(self.solver, "solver")
        value = value() if isinstance(value, type) else value
        if not (callable(value) or isinstance(value, jaxfs.Solver)):
            raise ValueError(
                f"{self.solver} must be a Solver or an update rule, not {type(value).__name__}. "
                "Wrap an Optax optimiser in jaxfs.Optax."
            )
        return value if isinstance(value, jaxfs.Solver) else jaxfs.Update(value)

    @cached_property
    def _code(self) -> UserCode:
        return UserCode()

    def one(self, data: Dataset, *, with_solver: bool = True) -> tuple[str, Selector]:
        """The one selector asked for, or else the default for this kind of target.

        Without `with_solver`, using `own_solver` is left to the caller.
        """
        if not (names := self._names()) and not self.objective:
            kind, reason = describe_target(data)
            names = ["umlfs" if self.paper and kind == "none" else SUITED[kind][0]]
            note(f"Using {METHODS[names[0]]}, because {reason}.")
        if len(names) + len(self.objective or ()) > 1:
            raise ValueError("Give one --method or --objective. To run several, use jaxfs compare.")
        ((name, selector),) = self._build(names, self.own_solver if with_solver else None).items()
        if selector.__sklearn_tags__().target_tags.required:
            require_labels(data, name)
        return name, selector

    def several(self, data: Dataset) -> dict[str, Selector]:
        """The selectors asked for. With no --method, some that suit this kind of target join in."""
        if not (names := self._names()):
            kind, reason = describe_target(data)
            names = list(SUITED[kind])
            note(f"Comparing {', '.join(METHODS[name] for name in names)}, because {reason}.")
        return self._build(names, self.own_solver)

    def _names(self) -> list[str]:
        return [name.strip() for text in self.method or () for name in text.split(",") if name]

    def _build(self, names: list[str], solver: Any) -> dict[str, Selector]:
        references = [*(self.objective or ()), *filter(is_reference, names)]
        selectors: dict[str, Any] = {}
        for reference in references:
            default = "selector" if reference in names else "objective"
            name = reference if title(reference) in selectors else title(reference)
            selectors[name] = _as_selector(self._code.load(reference, default), reference)
        built_in = [method_class(name) for name in names if not is_reference(name)]
        if self.paper and not any(hasattr(kind, "paper") for kind in built_in):
            raise ValueError("--paper applies only to rmlfs, umlfs, fssrs and eigenfs.")
        for kind in built_in:
            if kind.__name__ in selectors and references:
                raise ValueError(f"Two selectors are called {kind.__name__}. Name each once.")
            selectors[kind.__name__] = getattr(kind, "paper", kind)() if self.paper else kind()
        _set_parameters(selectors, self.parameters)
        if solver is not None:
            _give_solver(selectors, solver)
        for selector in selectors.values():
            selector._check_parameters()
        return selectors


def _as_selector(value: Any, reference: str) -> Selector:
    from sklearn.base import clone

    value = value() if isinstance(value, type) else value
    if isinstance(value, jaxfs.Selector):
        return clone(value)
    if isinstance(value, jaxfs.Objective) or callable(value):
        return jaxfs.ObjectiveSelector(value)
    raise ValueError(
        f"{reference} is of type {type(value).__name__}. Expected a jaxfs.Objective, a function "
        "of W and data, or a jaxfs selector."
    )


def _set_parameters(selectors: dict[str, Any], parameters: dict[str, Any]) -> None:
    """Set each on the selectors that have it. `rmlfs.alpha` reaches that selector alone."""
    from jaxfs.inputs.parameters import check_choice, hint

    known = {title: selector.get_params() for title, selector in selectors.items()}
    for full_name, value in parameters.items():
        owner, _, name = full_name.rpartition(".")
        titles = [each for each in known if not owner or each.lower() == owner.lower()]
        if not titles:
            raise ValueError(f"--set {full_name}: the selectors are {', '.join(known)}.")
        if not any(name in known[each] for each in titles):
            names = sorted({parameter for each in titles for parameter in known[each]})
            raise ValueError(
                f"There is no parameter {name!r} in {' or '.join(titles)}.{hint(name, names)} "
                f"The parameters are {', '.join(names)}."
            )
        for selector in (selectors[each] for each in titles if name in known[each]):
            if name == "solver" and isinstance(selector, jaxfs.ObjectiveSelector):
                check_choice("--solver, unless it is FILE.py:NAME,", value, _SOLVERS)
                selector.set_params(solver=getattr(jaxfs, _SOLVERS[value])())
            else:
                selector.set_params(**{name: value})


def _give_solver(selectors: dict[str, Any], solver: Any) -> None:
    """A user's solver goes to their own objectives, or failing those to RMLFS's."""
    own = [each for each in selectors.values() if isinstance(each, jaxfs.ObjectiveSelector)]
    for selector in own:
        selector.set_params(solver=solver)
    if own:
        return
    if (rmlfs := selectors.get("RMLFS")) is None:
        raise ValueError("--solver FILE.py:NAME needs --objective, or --method rmlfs.")
    shared = ("n_features_to_select", "scale", "random_state")
    rmlfs._check_parameters()
    selectors["RMLFS"] = jaxfs.ObjectiveSelector(
        rmlfs._objective(), solver, **{name: getattr(rmlfs, name) for name in shared}
    )
