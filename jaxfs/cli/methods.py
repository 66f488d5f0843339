"""The built-in methods by name, and which of them suit each kind of target."""

import re
from typing import TYPE_CHECKING, Any

import jaxfs
from jaxfs import baselines
from jaxfs.cli.terminal import counted

if TYPE_CHECKING:
    from jaxfs.data import Dataset

_OWN = ("RMLFS", "FSSRS", "EigenFS", "OrthogonalUMLFS", "UMLFS")
_BASELINES = [name for name in dir(baselines) if name.lower() != name]
#: Each method's class name, by its name on the command line.
METHODS = {
    name.lower(): name
    for name in (*_OWN, *_BASELINES)
    if name not in ("InformationSelector", "Terms")
}

#: For each kind of target: the default method, and then what `compare` sets beside it.
SUITED = {
    "labels": ("rmlfs", "scls", "mrmr", "random"),
    "values": ("rmlfs",),
    "distributions": ("fssrs", "rmlfs", "random"),
    "classes": ("eigenfs", "fisher", "mrmr", "random"),
    "none": ("orthogonalumlfs",),
}


def method_class(name: str) -> Any:
    """The selector of that name, in any letter case and with or without hyphens."""
    key = re.sub(r"[-_ ]", "", name).lower()
    if key not in METHODS:
        from jaxfs.objectives.naming import hint

        raise ValueError(
            f"There is no method {name!r}.{hint(key, METHODS)} "
            f"The methods are {', '.join(METHODS)}."
        )
    return getattr(jaxfs if METHODS[key] in _OWN else baselines, METHODS[key])


def describe_target(data: Dataset) -> tuple[str, str]:
    """The kind of target, and the same in words."""
    import numpy as np

    from jaxfs.inputs.targets import target_kind

    kind, q = target_kind(data.Y), len(data.label_names)
    if kind == "classes":
        return kind, f"the target is {counted(len(np.unique(np.asarray(data.Y))), 'class')}"
    return kind, {
        "labels": f"the target is a matrix of {counted(q, 'label')}",
        "values": "the target is real numbers",
        "distributions": f"the target is a distribution over {q} labels",
        "none": "no column is named as a label (see --labels)",
    }[kind]
