"""Refuses, by name, the kinds of file that no format reads."""

from ersm.core.errors import ErsmError
from ersm.index.container import MAGIC
from ersm.readers.input_file import InputFile


def refuse_index(file: InputFile) -> None:
    if file.data.startswith(MAGIC):
        raise ErsmError(f"{file.name} is an index, which opens only as a plain file and cannot be built again")
    if file.suffix == ".idx":
        raise ErsmError(f"{file.name} is not an ersm index")
