"""A sentence-embedding model in ONNX form, from a folder or from Hugging Face."""

import hashlib
import re
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from lsp_server.contracts.errors import ClaimantError, ErrorCode
from lsp_server.contracts.progress import Reporter

_PACKAGES = ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")
_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_MOST_TOKENS = 128
_FIX = f"Set `embedding_model` to a Hugging Face name, or a folder, that has {_TOKENIZER} and model.onnx."


def require_extra() -> None:
    if not all(map(find_spec, _PACKAGES)):
        raise ClaimantError(
            "The `vector` extra is not installed.",
            "Install Claimant with its `vector` extra: in its clone, `uv tool install '.[vector]'`.",
            code=ErrorCode.UNAVAILABLE,
            field="mode",
        )


class Model:
    def __init__(self, name: str, root: Path, reporter: Reporter) -> None:
        """`root` is what a folder's name is relative to."""
        require_extra()
        import onnxruntime  # type: ignore[import-untyped, unused-ignore]
        from tokenizers import Tokenizer, Truncation

        tokenizer, weights = _files(name, root, reporter)
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        # Spinning threads would take the processor from the editor.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # Neither library has a narrower class for its errors.
        try:
            editable = Tokenizer.from_file(tokenizer)
            editable.truncation, editable.padding = Truncation(_MOST_TOKENS), None
            self._tokenizer = editable.compile()
            self._session = onnxruntime.InferenceSession(str(weights), options, ["CPUExecutionProvider"])
            self.dimensions = len(self.embed("test"))
        except Exception as error:
            raise _unusable(name, f"does not load ({_brief(error)})") from error
        self.digest = _digest(tokenizer) + _digest(weights)

    def embed(self, text: str) -> Any:
        """A unit vector. Texts are not batched, since in a quantised model each would change the others'."""
        import numpy

        encoded = self._tokenizer.encode(text.encode("utf-8", "replace").decode())
        given = {
            "input_ids": encoded.ids,
            "attention_mask": encoded.attention_mask,
            "token_type_ids": encoded.type_ids,
        }
        feed = {one.name: numpy.array([given[one.name]], numpy.int64) for one in self._session.get_inputs()}
        output = self._session.run(None, feed)[0][0]
        vector = output.mean(axis=0) if output.ndim == 2 else output
        return (vector / (numpy.linalg.norm(vector) or 1)).astype("<f4")


def _files(name: str, root: Path, reporter: Reporter) -> tuple[Path, Path]:
    # A repository must not be able to stand in for a model by having a folder of its name.
    if _HUB_NAME.fullmatch(name):
        return _from_hub(name, reporter)
    folder = root / Path(name).expanduser()
    weights = next((folder / file for file in _WEIGHTS if (folder / file).is_file()), None)
    if weights is None or not (folder / _TOKENIZER).is_file():
        raise _unusable(name, f"is not in {folder}")
    return folder / _TOKENIZER, weights


def _from_hub(name: str, reporter: Reporter) -> tuple[Path, Path]:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import EntryNotFoundError

    def fetched(*files: str) -> Path:
        for file in files:
            if isinstance(kept := try_to_load_from_cache(name, file), str):
                return Path(kept)
        reporter.say(f"Downloading {files[0]} of {name} from Hugging Face.")
        for file in files[:-1]:
            try:
                return Path(hf_hub_download(name, file))
            except EntryNotFoundError:
                continue
        return Path(hf_hub_download(name, files[-1]))

    # Which errors a download raises depends on the client's version and its HTTP library.
    try:
        return fetched(_TOKENIZER), fetched(*_WEIGHTS)
    except Exception as error:
        cause = f"could not be downloaded ({_brief(error)}); a relative folder is written ./{name}"
        raise _unusable(name, cause) from error


def _digest(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def _brief(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:200] or type(error).__name__


def _unusable(name: str, cause: str) -> ClaimantError:
    message = f"The embedding model {name} {cause}."
    return ClaimantError(message, _FIX, code=ErrorCode.UNAVAILABLE, field="embedding_model")
