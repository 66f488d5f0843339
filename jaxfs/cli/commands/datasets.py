"""`jaxfs datasets`."""

from jaxfs.cli.options import Output
from jaxfs.cli.outputs import check_outputs, write_rows
from jaxfs.cli.terminal import Report


def datasets(output: Output = None) -> Report:
    """List the benchmark data sets."""
    from jaxfs.data.registry import catalogue, data_folder

    check_outputs(tables=[output])
    fields = ("name", "kind", "n", "d", "q", "n_train", "on_disk", "credit")
    sets = [{name: getattr(each, name) for name in fields} for each in catalogue().values()]
    rows = [
        each | {"n_train": each["n_train"] or "", "on_disk": "yes" if each["on_disk"] else "no"}
        for each in sets
    ]
    write_rows(rows, output)
    legend = "n rows, d features, q labels or classes; n_train rows of a standard split train."
    view = [rows, f"{legend} Sets are kept in {data_folder()}."]
    return Report({"datasets": sets, "folder": data_folder()}, view)
