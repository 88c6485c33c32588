"""How well memory, context and the claim check work with the configured model. See docs/evaluation.md."""
