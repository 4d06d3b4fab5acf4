"""`hatezoo export`: write a saved model in a format that other programs can run."""

from typing import Annotated, Literal

import typer

from hatezoo.cli import options
from hatezoo.cli.inputs import open_model
from hatezoo.console import printable


def export(
    format: Annotated[
        Literal["keras", "savedmodel", "onnx"], typer.Option(help="The network's format.")
    ],
    out: Annotated[
        str, typer.Option(metavar="DIR", help="A new or empty folder, or an earlier export.")
    ],
    model: options.SavedModel = None,
) -> None:
    """Write a saved model as Keras, SavedModel or ONNX.

    The folder also gets what another program needs to prepare the inputs and read the outputs.
    """
    from hatezoo.storage.export import export as write_export

    network = write_export(open_model(model), format, out)
    for path in sorted(network.parent.iterdir()):
        print(printable(str(path)))
