"""Installs conda-forge's micromamba with py-rattler: install_micromamba.py PREFIX CACHE."""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def install(prefix: Path, cache: Path) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        ["micromamba>=2,<3"],
        gateway=rattler.Gateway(cache_dir=cache / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, target_prefix=prefix, cache_dir=cache / "packages", show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(Path(sys.argv[1]), Path(sys.argv[2])))
    os._exit(0)  # rattler's worker threads can crash an interpreter that is shutting down.
