"""What stands for our version: a digest of the code, so that any mended reader counts as new."""

from functools import cache
from hashlib import blake2b
from pathlib import Path


@cache
def code_digest(package: Path) -> str:
    digest = blake2b(digest_size=8)
    for path in sorted(package.rglob("*.*")):
        if path.suffix in (".py", ".md"):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def own_digest() -> str:
    return code_digest(Path(__file__).parent)
