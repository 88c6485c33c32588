"""A model's text as HTML that runs nothing and fetches nothing."""

from chat.rendering.markdown import cited_numbers, plain, render

__all__ = ["cited_numbers", "plain", "render"]
