"""Prints the licence texts of the Rust crates that the wheel links, on any system.

python python/licences.py > LICENSES-THIRD-PARTY
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PREFIXES = ("licen", "copying", "copyright", "notice", "unlicense")
HEADING = """The wheel and the gpsmooth command link these Rust crates, and Rust's standard library
(MIT, copyright The Rust Project Contributors). Where a crate offers a choice that includes
MIT, it is used under MIT. python/licences.py writes this file."""


def cargo(*words: str) -> str:
    return subprocess.run(["cargo", *words, "--locked"], cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def linked_crates() -> list[dict[str, Any]]:
    tree = cargo("tree", "--package=python", "--edges=normal,no-proc-macro", "--target=all", "--prefix=none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    crates = json.loads(cargo("metadata", "--format-version=1"))["packages"]
    return [crate for crate in crates if crate["source"] and (crate["name"], f"v{crate['version']}") in linked]


def texts(crate: dict[str, Any]) -> list[str]:
    files = sorted(Path(crate["manifest_path"]).parent.iterdir())
    files = [file for file in files if file.is_file() and file.name.lower().startswith(PREFIXES)]
    if "MIT" in crate["license"] and any("mit" in file.name.lower() for file in files):
        files = [file for file in files if "apache" not in file.name.lower()]
    return [file.read_text(encoding="utf-8").strip() for file in files] or [plain_mit(crate)]


def plain_mit(crate: dict[str, Any]) -> str:
    """For a crate that was published without the text of its licence."""
    if "MIT" not in crate["license"]:
        sys.exit(f"{crate['name']} has no licence text, and is under {crate['license']}")
    own = (ROOT / "LICENSE").read_text(encoding="utf-8")
    return f"Copyright (c) the authors, {crate['repository']}\n\n{own[own.index('Permission') :].strip()}"


def main() -> None:
    users: dict[str, tuple[str, list[str]]] = {}
    for crate in sorted(linked_crates(), key=lambda crate: (crate["name"], crate["version"])):
        for text in texts(crate):
            users.setdefault(" ".join(text.split()), (text, []))[1].append(crate["name"])
    print(HEADING)
    for text, names in users.values():
        print(f"\n{'=' * 80}\n{', '.join(dict.fromkeys(names))}\n\n{text}")


if __name__ == "__main__":
    main()
