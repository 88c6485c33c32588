"""What the rest of the product knows about a language model."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class ModelSpec:
    # What users and the API call it, and what its server calls it.
    name: str
    remote_name: str
    base_url: str
    api_key: str = field(default="", repr=False)
    context: int = 8192
    tools: bool = True
    revise: bool = True
    # A hub name or a folder, or empty where the model's own tokenizer is not known.
    tokenizer: str = ""
    starter: bool = False
