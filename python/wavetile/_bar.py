"""The bar of `progress=True`."""

import sys
import time

WIDTH = 40
UNITS = ((1e12, "T"), (1e9, "G"), (1e6, "M"))


class Bar:
    """Redraws one line of `sys.stderr`, which a notebook shows as a terminal does."""

    def __init__(self) -> None:
        self._began = time.perf_counter()
        self._is_drawn = False

    def __call__(self, done: int, total: int) -> None:
        share, seconds = done / total, time.perf_counter() - self._began
        rate = done / seconds
        unit, prefix = next((unit for unit in UNITS if rate >= unit[0]), UNITS[-1])
        left = f"{(total - done) / rate:.0f}" if done else "?"
        blocks = "#" * int(share * WIDTH)
        line = f"\r{blocks:-<{WIDTH}} {share:4.0%}  {rate / unit:5.1f} {prefix}cell/s, {left:>4} s left"
        print(line, end="", file=sys.stderr, flush=True)
        self._is_drawn = True

    def close(self) -> None:
        if self._is_drawn:
            print(file=sys.stderr)
