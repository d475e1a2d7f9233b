"""The GGUF file for what follows `local:`, fetched and converted the first time."""

import re
import shutil
import sys
from pathlib import Path

from filelock import FileLock

from antiphon.agent.model import ModelError

_ON_THE_HUB = re.compile(r"(?P<repository>\w[\w.-]*/\w[\w.-]*)(?P<file>(/\w[\w.-]*)+\.gguf)?", re.ASCII)
_LONGEST_HEADER = 32 * 2**20


def find_weights(source: str, cache_dir: Path) -> Path:
    path = Path(source).expanduser()
    if path.is_file():
        return path
    named = _ON_THE_HUB.fullmatch(source)
    if not named or named["repository"].endswith(".gguf"):
        raise ModelError(
            f"{source!r} is neither a file nor a Hugging Face repository. Write local:OWNER/REPOSITORY, "
            "local:OWNER/REPOSITORY/FILE.gguf or local:PATH.gguf."
        )
    target = cache_dir / "models" / f"{source.removesuffix('.gguf').replace('/', '--')}.gguf"
    if target.exists():
        return target
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_suffix(".lock")):
        if not target.exists():
            folder = target.with_suffix(".download")
            _fetch(named["repository"], (named["file"] or "").lstrip("/"), folder).replace(target)
            shutil.rmtree(folder)
    return target


def _fetch(repository: str, gguf_name: str, folder: Path) -> Path:
    from antiphon.agent.local import conversion

    print(f"Downloading {repository} from Hugging Face, once, to {folder.parent}", file=sys.stderr)
    if gguf_name:
        _download(repository, [gguf_name], folder)
        return folder / gguf_name
    # The small files first, so that a model that cannot be converted costs no gigabytes.
    _download(repository, [*conversion.DESCRIPTION_FILES, conversion.TEMPLATE_FILE], folder)
    conversion.check_convertible(folder, repository)
    _download(repository, conversion.WEIGHT_FILES, folder)
    print("Converting it for llama.cpp", file=sys.stderr)
    conversion.convert(folder, folder / "converted.gguf")
    return folder / "converted.gguf"


def _download(repository: str, patterns: list[str], folder: Path) -> None:
    from huggingface_hub import snapshot_download

    try:
        snapshot_download(repository, allow_patterns=patterns, local_dir=folder)
        # Offline, the library returns a folder that is there already, however incomplete.
        if not any(any(folder.glob(pattern)) for pattern in patterns):
            raise FileNotFoundError(f"found no {patterns[0]}")
    except Exception as error:
        reason = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"Could not download {repository} from Hugging Face ({reason}). Check the name, the network and "
            "the free disk space, or choose another model with --model."
        ) from error


def has_tool_calls(weights: Path) -> bool:
    """Whether its chat template writes tool calls. The gguf package would take seconds to say."""
    with weights.open("rb") as file:
        _, _, rest = file.read(_LONGEST_HEADER).partition(b"tokenizer.chat_template")
    length = int.from_bytes(rest[4:12], "little")  # After the value's type.
    return b"tool_calls" in rest[12 : 12 + length]
