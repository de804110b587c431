"""Real wheels for macOS, fetched once. Only their binaries are unpacked."""

from __future__ import annotations

import subprocess
import sys
import zipfile
from pathlib import Path

WHEELS = {
    "arm64": ("macosx_14_0_arm64", {"numpy": "2.1.3", "scipy": "1.14.1", "torch": "2.5.1"}),
    "x86_64": ("macosx_10_13_x86_64", {"numpy": "2.1.3", "scipy": "1.14.1", "torch": "2.2.2"}),
}
MAGICS = (b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")


def unpacked_wheel(cache: Path, package: str, arch: str) -> Path:
    platform, versions = WHEELS[arch]
    folder = cache / f"{package}-{versions[package]}-{platform}"
    if (folder / ".done").exists():
        return folder
    options = ["--quiet", "--no-deps", "--only-binary=:all:", "--python-version=3.12", f"--platform={platform}"]
    wanted = f"{package}=={versions[package]}"
    subprocess.run([sys.executable, "-m", "pip", "download", *options, "--dest", folder, wanted], check=True)
    (wheel,) = folder.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder, [name for name in archive.namelist() if archive.open(name).read(4) in MAGICS])
    wheel.unlink()
    (folder / ".done").touch()
    return folder
