"""Do two samples come from the same distribution, and if not, where do they differ?

`test` is the test to reach for. `fuse`, `agg`, `mmd`, `xmmd` and `xssmmd` are the published ones.
`Monitor` checks rows against one reference as they come.
"""

from ._methods import agg, fuse, mmd, test, xmmd, xssmmd
from ._monitor import Check, Monitor
from ._native import __version__
from ._result import Feature, Result

__all__ = [
    "Check",
    "Feature",
    "Monitor",
    "Result",
    "__version__",
    "agg",
    "fuse",
    "mmd",
    "test",
    "xmmd",
    "xssmmd",
]
