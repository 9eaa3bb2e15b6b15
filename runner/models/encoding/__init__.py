"""The usual preprocessing steps, applied to a table that is converted once, with the same bits."""

from runner.models.encoding.encoding import Encoding
from runner.models.encoding.linear import LinearColumns, as_linear
from runner.models.encoding.recognise import recognise
from runner.models.encoding.table import Table, Unsupported

__all__ = ["Encoding", "LinearColumns", "Table", "Unsupported", "as_linear", "recognise"]
