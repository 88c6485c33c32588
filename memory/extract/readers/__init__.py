"""One module per format, each with `read(data) -> Iterator[Block]`. Only the child process imports them."""
