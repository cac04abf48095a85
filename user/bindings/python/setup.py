# SPDX-License-Identifier: GPL-2.0-only OR MIT
"""Builds libstackpulse-labels into the extension. `labels` and `include` link to its sources."""
from glob import glob
from pathlib import Path

from setuptools import Extension, setup  # type: ignore

EXPORTS = "extension/exports.map"

setup(
    version=Path("include/stackpulse/version.h").read_text().split('"')[1],
    ext_modules=[
        Extension(
            "stackpulse._core",
            sources=sorted(glob("extension/*.c") + glob("labels/*.c")),
            depends=[EXPORTS, *glob("extension/*.h"), *glob("labels/*.h")],
            include_dirs=[".", "include"],
            extra_compile_args=["-std=gnu11", "-fno-semantic-interposition"],
            # Symbolic, or another writer's variable of the same name could be taken for ours.
            extra_link_args=[f"-Wl,-Bsymbolic,--version-script,{EXPORTS}"],
        )
    ],
)
