"""A file as it was at a git commit."""

import subprocess
from pathlib import Path

from evalspec.errors import SpecError


def content_at(file: Path, ref: str) -> bytes | None:
    """None if the commit has no such file. The repository is the file's, wherever we are."""
    whole = file.resolve()
    folder = next(parent for parent in whole.parents if parent.is_dir())

    def git(*arguments: str) -> subprocess.CompletedProcess[bytes]:
        try:
            return subprocess.run(["git", "-C", folder, *arguments], capture_output=True)
        except OSError as error:
            raise SpecError(
                f"--base needs git, which did not start: {error.strerror}. "
                "Install it, or name two spec files."
            ) from None

    def find(name: str) -> str | None:
        found = git("rev-parse", "--verify", "--quiet", "--end-of-options", name)
        return _output(found, file).decode().strip() if found.returncode != 1 else None

    if not (commit := find(f"{ref}^{{commit}}")):
        raise SpecError(
            f"--base {ref!r} is not a commit in the repository of {file}. Check the name, or "
            "fetch it first: a shallow checkout has only its own commit."
        )
    blob = find(f"{commit}:./{whole.relative_to(folder).as_posix()}")
    return _output(git("cat-file", "blob", blob), file) if blob else None


def _output(done: subprocess.CompletedProcess[bytes], file: Path) -> bytes:
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise SpecError(
            f"git could not read the history of {file} ({said}). "
            "Use --base on a spec in a git repository, or name two spec files."
        )
    return done.stdout
