"""The published models that we use, pinned by revision and checksum."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Download:
    remote: str
    name: str
    size: int
    sha256: str


@dataclass(frozen=True)
class Model:
    folder: str  # takes a new name whenever what it holds changes
    repository: str
    revision: str
    downloads: tuple[Download, ...]


ACOUSTIC = Model(
    "parakeet-ctc-0.6b-int8-1",
    "nvidia/parakeet-ctc-0.6b",
    "ad09ba1cc62743fbc9814de5d2016fca9096485a",
    (
        Download(
            "model.safetensors",
            "model.safetensors",
            2_435_506_188,
            "a1f5b1d2bc66d4a812a1c8ea48a9aa8678f863e1bd3ecbec3c75abd720897fda",
        ),
        Download(
            "tokenizer.json",
            "tokenizer.json",
            412_363,
            "f3f1dd45c3889ed2b5bf67180caf05f51d7d7e4948c20e5f24d8c24df9cc47aa",
        ),
    ),
)

EMBEDDER = Model(
    "all-minilm-l6-v2-1",
    "Xenova/all-MiniLM-L6-v2",
    "751bff37182d3f1213fa05d7196b954e230abad9",
    (
        Download(
            "onnx/model.onnx",
            "model.onnx",
            90_387_606,
            "759c3cd2b7fe7e93933ad23c4c9181b7396442a2ed746ec7c1d46192c469c46e",
        ),
        Download(
            "tokenizer.json",
            "tokenizer.json",
            711_661,
            "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
        ),
    ),
)

VOICE = Model(
    "piper-ljspeech-medium-1",
    "rhasspy/piper-voices",
    "787e2bde51f316fdd6727dbe37b765f37c766413",
    (
        Download(
            "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx",
            "model.onnx",
            63_531_379,
            "6f52a751e2349abe7a76735eb09dc1875298c77ea2342ffd2fef79ff81b87f22",
        ),
        Download(
            "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx.json",
            "config.json",
            4_972,
            "141d612cc0a95ed7efc1ca936b845c2364967f2e9217c5dbfcf69fc4d6c65860",
        ),
    ),
)
