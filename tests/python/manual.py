"""The manual's examples, and building those that are programs."""

import re
import subprocess

from command import PROJECT


def blocks_of(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (PROJECT / page).read_text(), re.S | re.M)


def build_example(folder, page, prefix):
    """With the page's CMakeLists.txt, against the Keener that is installed in `prefix`."""
    (folder / "CMakeLists.txt").write_text(blocks_of(page, "cmake")[0])
    for options in (
        ["-S.", "-Bbuild", "-GNinja", f"-DCMAKE_PREFIX_PATH={prefix}"],
        ["--build", "build"],
    ):
        subprocess.run(["cmake", *options], cwd=folder, check=True)


def scores_from_cpp(folder, prefix, model):
    """What the C++ example prints for a blank image."""
    (folder / "classify.cpp").write_text(blocks_of("docs/cpp.md", "cpp")[0])
    build_example(folder, "docs/cpp.md", prefix)
    return list(map(float, subprocess.check_output([folder / "build/classify", model]).split()))
